#pragma once

#include <string>
#include <string_view>

namespace rdmadoctor {

// Whether escapes or odd spaces could hide a phrase in this line.
bool is_disguised(std::string_view line);

// Takes a container log's JSON wrapping off and undoes the escapes of quoted text, which may give
// several lines. Drops colour codes, and turns typographic quotes and spaces into plain ones.
void undisguise(std::string_view line, std::string& plain);

// With one space between words and none around them.
std::string single_spaced(std::string_view line);

// A printable stretch of bounded length that includes the position.
std::string excerpt(std::string_view line, std::size_t position);

}  // namespace rdmadoctor
