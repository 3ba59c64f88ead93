#pragma once

#include <cstdint>
#include <string>

namespace rdmadoctor {

// The bytes come from the kernel, and so are fit for secrets.
std::string random_bytes(std::size_t count);
std::uint32_t random_number();

std::string to_hex(std::string_view bytes);

}  // namespace rdmadoctor
