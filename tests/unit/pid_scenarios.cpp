#include "tests/unit/scenarios.hpp"

namespace rdmadoctor {
namespace {

Scenario through_pid(Case expected, const std::function<void(Machine&)>& stage) {
  return {expected, [stage](Facts& facts, Options&) {
            facts.outside = facts.machine;
            Machine& machine = facts.machine;
            machine.vantage = {View::process, 4242, "python"};
            machine.place.runtime = Runtime::docker;
            stage(machine);
            machine.devices[0].verbs.reset();
          }};
}

void make_intel(Machine& machine, const char* network_driver, int release,
                const std::string& provider) {
  machine.devices[0].driver_id = 9;
  machine.devices[0].pci = {"0000:31:00.0", 0x8086, 0x1592, network_driver};
  machine.user_space->verbs.release = release;
  machine.user_space->providers->configured = Terms{provider};
  machine.user_space->providers->files = {"/usr/lib/libibverbs/lib" + provider + "-rdmav34.so"};
}

void make_e810_in_old_container(Machine& machine) {
  machine.place.runtime = Runtime::docker;
  make_intel(machine, "ice", 26, "i40iw");
  withhold_node(machine.devices[0]);
}

}  // namespace

std::vector<Scenario> distance_scenarios() {
  return {
      through_pid({"pid-healthy", ""}, [](Machine&) {}),
      through_pid({"pid-device-file-missing", "fail node.missing"},
                  [](Machine& it) { withhold_node(it.devices[0]); }),
      through_pid({"pid-no-libibverbs", "fail library.missing"},
                  [](Machine& it) { it.user_space->verbs = {"", "absent"}; }),
      through_pid({"pid-no-provider", "fail provider.missing"},
                  [](Machine& it) { it.user_space->providers->files.clear(); }),
      through_pid({"pid-e810-in-old-container", "fail node.missing, fail provider.mismatch"},
                  make_e810_in_old_container),
      {{"e810-without-its-provider", "fail node.missing, fail provider.mismatch"},
       [](Facts& facts, Options&) { make_e810_in_old_container(facts.machine); }},
      through_pid({"pid-x722-old-provider", ""},
                  [](Machine& it) { make_intel(it, "i40e", 26, "i40iw"); }),
      through_pid({"pid-x722-new-provider", ""},
                  [](Machine& it) { make_intel(it, "i40e", 44, "irdma"); }),
  };
}

}  // namespace rdmadoctor
