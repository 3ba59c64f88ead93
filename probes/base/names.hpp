#pragma once

#include <cstdint>

#include "probes/base/text.hpp"

// The types that tell --redact what a fact is. A plain string may hold anything, so every host name
// and address in it is replaced. An Ip is always replaced.
namespace rdmadoctor {

// --redact learns these, and then replaces them wherever they occur.
struct HostName : std::string {
  using std::string::basic_string;
  HostName(std::string name) : std::string(std::move(name)) {}  // NOLINT(*-explicit-*)
};

// A word of the kernel's or of ours, or a version. These can look like an address, or like the name
// of a host that is called "ubuntu", and the rules need them as they are.
template <class Text>
struct Vocabulary : Text {
  using Text::Text;
  Vocabulary(Text text) : Text(std::move(text)) {}  // NOLINT(*-explicit-*)
};
using Term = Vocabulary<std::string>;
using Terms = Vocabulary<Strings>;

enum class Guid : std::uint64_t {};

}  // namespace rdmadoctor
