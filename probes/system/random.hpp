#pragma once

#include <cstdint>
#include <string>

namespace rdmadoctor {

// From the kernel, and so fit for secrets.
std::string random_bytes(std::size_t count);
std::uint32_t random_number();

std::string to_hex(std::string_view bytes);

}  // namespace rdmadoctor
