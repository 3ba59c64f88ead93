#pragma once

#include <map>

#include "probes/base/ip.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

// Stand-ins for what identifies a machine. Each is given out in order of first appearance, so
// nothing of the original can be computed from it, and equal things stay equal.
class Aliases {
 public:
  // Addresses keep their family, scope and common prefixes, and so their subnets.
  Ip address(const Ip& ip);
  // Zero stays zero, and a GID made of a GUID still ends in it.
  std::uint64_t guid(std::uint64_t guid);

  // Names are replaced in text only once they are known.
  void learn_host(std::string_view name);
  std::string text(std::string_view text);
  std::string text_without_host_names(std::string_view text);

 private:
  using Bytes = decltype(Ip::bytes);

  Ip keeping_prefixes(const Ip& ip, const Ip& pattern);
  std::optional<std::string> alias_of_word(std::string_view word);
  std::optional<std::string> alias_of_hardware_address(std::string_view word);
  std::string without_addresses(std::string_view text);
  [[nodiscard]] std::string without_hosts(std::string_view text) const;
  std::size_t number_for(const char* kind, const std::string& original);

  std::map<std::string, std::map<std::string, std::size_t>> numbers_;
  std::map<Bytes, std::map<Bytes, Ip>> addresses_;  // by pattern, then by original
  std::map<std::string, std::string, std::less<>> hosts_;
  std::size_t longest_host_ = 0;
};

}  // namespace rdmadoctor
