#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace rdmadoctor {

// The last twelve bytes of an mlx5_err_cqe.
struct ErrorCqe {
  unsigned syndrome = 0;
  unsigned vendor_syndrome = 0;
  unsigned opcode = 0;  // a requester's only
  unsigned qp = 0;
  unsigned wqe_counter = 0;
  bool requester = false;
  std::size_t position = 0;  // in the line
};

// Quick, and never wrongly false.
bool may_hold_dump(std::string_view line);

// The dumps that end on this line, as words (libmlx5) or bytes (the kernel). Only a dump's end
// matters, so the dumps of several ranks may interleave. Hex that was not `announced` by a
// heading must look like nothing else.
std::vector<ErrorCqe> read_dumps(std::string_view line, bool announced);

}  // namespace rdmadoctor
