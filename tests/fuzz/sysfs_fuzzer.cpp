#include "probes/distance/target.hpp"
#include "probes/distance/tool_output.hpp"
#include "probes/host/sysfs_values.hpp"
#include "report/judge.hpp"
#include "report/redaction/aliases.hpp"

using namespace rdmadoctor;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const auto& line : split(text, "\n")) {
    parse_numbered_name(line);
    parse_rate(line);
    parse_lanes(line);
    parse_guid(line);
    parse_device_number(line);
    parse_link_layer(line);
    parse_start_time(line);
  }
  parse_assignments(text);
  parse_credentials(text);
  Aliases aliases;
  aliases.learn_host(text.substr(0, 12));
  aliases.text(text);
  Machine machine{.surveyed = true, .vantage = Vantage{View::copy}};
  add_from_tool_output(text, machine.devices);
  judge({.machine = machine}, {});
  return 0;
}
