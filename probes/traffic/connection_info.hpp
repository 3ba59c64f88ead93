#pragma once

#include <cstdint>
#include <vector>

#include "probes/base/fact.hpp"

namespace rdmadoctor {

// What each end tells the other before a test.
struct ConnectionInfo {
  std::vector<std::uint32_t> qp_numbers;  // only for Connect::verbs
  std::uint32_t psn = 0;
  std::uint16_t listening_port = 0;  // only for rdma_cm and rsockets
  std::string ticket;                // a connect request to that port must carry this
  std::uint64_t buffer = 0;
  std::uint32_t rkey = 0;
  std::uint64_t first_source = 0;
  std::uint64_t first_sink = 0;
  std::uint32_t slots = 1;
  std::uint64_t stride = 0;
  std::uint32_t reads_accepted = 0;
  std::uint32_t seed = 0;
  RDMADOCTOR_FIELDS(qp_numbers, psn, listening_port, ticket, buffer, rkey, first_source, first_sink,
                    slots, stride, reads_accepted, seed)
};

// What each end tells the other once it has stopped posting.
struct SendSummary {
  std::uint64_t sent = 0;
  bool failed = false;
  std::string heard;  // in a `connect` test, the nonce that arrived over RDMA
  RDMADOCTOR_FIELDS(sent, failed, heard)
};

}  // namespace rdmadoctor
