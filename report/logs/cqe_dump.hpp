#pragma once

#include <string_view>
#include <vector>

namespace rdmadoctor {

// The fields in the last twelve bytes of an mlx5_err_cqe.
struct ErrorCqe {
  unsigned syndrome = 0;
  unsigned vendor_syndrome = 0;
  unsigned opcode = 0;  // set only for a requester
  unsigned qp = 0;
  unsigned wqe_counter = 0;
  bool requester = false;
  std::size_t position = 0;  // where the dump ends in the line
};

// A quick filter. If it is false, the line holds no dump.
bool may_hold_dump(std::string_view line);

// Decodes the dumps that end on this line, as words (libmlx5) or bytes (the kernel). Only the end
// of a dump is read, so those of several ranks may interleave. Without a heading before it, hex
// counts as a dump only if every field has a plausible value.
std::vector<ErrorCqe> read_dumps(std::string_view line, bool after_heading);

}  // namespace rdmadoctor
