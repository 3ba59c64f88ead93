#include "report/saved/redact.hpp"

namespace rdmadoctor {
namespace {

// Words of the kernel's or our own, and versions. A version can look like an address, and a host
// can be named "ubuntu" or "roce".
constexpr std::array fields_that_identify_nothing{
    "firmware", "kernel_release", "os_ids", "os_version",     "release", "model",      "board",
    "protocol", "kind",           "mode",   "filesystem",     "driver",  "configured", "cloud",
    "family",   "code",           "ignore", "modules_loaded", "suffix",  "id",         "severity",
    "gid_type"};

// Files, devices and interfaces are not named after hosts, but may be named as one is.
constexpr std::array fields_without_host_names{
    "name", "netdev", "parent",           "device",      "devices", "subject", "subjects",
    "path", "files",  "config_directory", "mount_point", "step",    "call",    "during"};

class Redactor {
 public:
  enum class Pass { learn, replace };
  Redactor(Aliases& aliases, Pass pass) : aliases_(aliases), pass_(pass) {}

  void visit(std::string_view field, std::string& text) {
    if (pass_ == Pass::learn) {
      if (field == "hostname" || field == "host") {
        aliases_.learn_host(text);
      }
    } else if (contains(fields_without_host_names, field)) {
      text = aliases_.text_without_host_names(text);
    } else if (!contains(fields_that_identify_nothing, field)) {
      text = aliases_.text(text);
    }
  }
  void visit(std::string_view /*field*/, Ip& ip) {
    ip = pass_ == Pass::replace ? aliases_.address(ip) : ip;
  }
  void visit(std::string_view field, std::uint64_t& number) {
    number = pass_ == Pass::replace && field.ends_with("guid") ? aliases_.guid(number) : number;
  }
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void visit(std::string_view /*field*/, T& /*value*/) {}

  template <class T>
  void visit(std::string_view field, std::optional<T>& value) {
    if (value) {
      visit(field, *value);
    }
  }
  template <class T>
  void visit(std::string_view field, Fact<T>& fact) {
    visit(field, fact.value);
  }
  template <class T>
  void visit(std::string_view field, std::vector<T>& items) {
    for (auto& item : items) {
      visit(field, item);
    }
  }
  template <class T>
  void visit(std::string_view field, std::map<std::string, T>& items) {
    for (auto& [key, item] : items) {
      // Of the variables, only paths can hold a host's name; the others name devices and providers.
      visit(field == "environment" && !key.ends_with("PATH") ? "device" : field, item);
    }
  }
  template <Record T>
  void visit(std::string_view /*field*/, T& record) {
    record.visit_fields([this](std::string_view names, auto&... member) {
      (this->visit(take_field_name(names), member), ...);
    });
  }

 private:
  Aliases& aliases_;
  Pass pass_;
};

}  // namespace

void redact(Facts& facts, Options& options, Aliases& aliases) {
  for (const auto pass : {Redactor::Pass::learn, Redactor::Pass::replace}) {
    Redactor redactor(aliases, pass);
    redactor.visit({}, facts);
    redactor.visit({}, options);
  }
}

}  // namespace rdmadoctor
