#pragma once

#include <map>

#include "probes/base/ip.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

// Replacements for host names, addresses and GUIDs. They are numbered in order of first appearance,
// so the original cannot be computed from them, and equal things stay equal.
class Aliases {
 public:
  // Addresses keep their family, scope and common prefixes, and so their subnets.
  Ip address(const Ip& ip);
  // Zero stays zero, and a GID made of a GUID still ends in it.
  std::uint64_t guid(std::uint64_t guid);

  // A host name is replaced in text only after it has been learned.
  void learn_host(std::string_view name);
  std::string text(std::string_view text);
  // For a Term: addresses stay, and so does a host name that is a plain word, such as "ubuntu".
  [[nodiscard]] std::string term(std::string_view text) const { return without_hosts(text, true); }

 private:
  using Bytes = decltype(Ip::bytes);

  Ip keeping_prefixes(const Ip& ip, const Ip& pattern);
  std::optional<std::string> alias_of_word(std::string_view word);
  std::optional<std::string> alias_of_hardware_address(std::string_view word);
  std::string without_addresses(std::string_view text);
  [[nodiscard]] std::string without_hosts(std::string_view text, bool keeps_words) const;
  std::size_t number_for(const char* kind, const std::string& original);

  std::map<std::string, std::map<std::string, std::size_t>> numbers_;
  std::map<Bytes, std::map<Bytes, Ip>> addresses_;  // by pattern, then by original
  std::map<std::string, std::string, std::less<>> hosts_;
  std::size_t longest_host_ = 0;
};

}  // namespace rdmadoctor
