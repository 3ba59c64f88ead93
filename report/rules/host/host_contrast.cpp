#include "report/rules/host/rdma_cm.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// What works on the host, for the ports that a fault is about. Each list is empty if nothing does.
class WorkingOnHost {
 public:
  WorkingOnHost(const Assessment& host, const Fault& fault)
      : host_(host), ports_(host.ports_where([&](const PortView& it) {
          return fault.subjects.empty() || contains(fault.subjects, it.subject) ||
                 contains(fault.subjects, it.device.name);
        })) {}

  [[nodiscard]] Strings devices() const {
    return each_port([](const PortView& it) { return it.device.name; });
  }

  [[nodiscard]] Strings device_files() const {
    return each_port([](const PortView& it) {
      return it.device.node && it.device.node->opens() ? it.device.node->path : "";
    });
  }

  [[nodiscard]] Strings interfaces() const {
    return each_port([](const PortView& it) {
      return it.has_address() ? fmt::format("{} for {}", it.interfaces[0]->name, it.subject) : "";
    });
  }

  [[nodiscard]] Strings providers() const {
    const auto& found = host_.machine.user_space;
    return each_port([&](const PortView& it) {
      const Driver* driver = found ? provider_of(it.device, found->verbs.release) : nullptr;
      return driver != nullptr && host_.can_open(it.device)
                 ? fmt::format("a working {} provider{}", driver->provider, release_text())
                 : "";
    });
  }

  [[nodiscard]] Strings library() const {
    const auto& found = host_.machine.user_space;
    return found && found->verbs.loads() ? Strings{"libibverbs" + release_text()} : Strings();
  }

  [[nodiscard]] Strings connection_manager() const {
    const bool works =
        host_.machine.cm_node && !rdma_cm_fault(host_.machine) && host_.machine.cm_node->opens();
    return works ? Strings{"a working rdma_cm"} : Strings();
  }

 private:
  [[nodiscard]] std::string release_text() const {
    const auto release = host_.machine.user_space.value().verbs.release;
    return release ? fmt::format(" (rdma-core {})", *release) : "";
  }

  [[nodiscard]] Strings each_port(
      const std::function<std::string(const PortView&)>& describe) const {
    Strings found;
    for (const PortView* view : ports_) {
      add_once(found, describe(*view));
    }
    std::erase(found, "");
    return found;
  }

  const Assessment& host_;
  PortList ports_;
};

const Kinds files_that_do_not_open{&kinds::node_stale, &kinds::node_permission,
                                   &kinds::node_cgroup_denied, &kinds::node_nodev_mount};

Strings what_the_host_has(const Assessment& host, const Fault& fault) {
  const WorkingOnHost working(host, fault);
  if (fault.kind == &kinds::node_missing || fault.is_any_of(files_that_do_not_open)) {
    return working.device_files();
  }
  if (fault.is_any_of({&kinds::provider_missing, &kinds::provider_mismatch})) {
    return working.providers();
  }
  if (fault.is_any_of({&kinds::netns_exclusive, &kinds::named_device_missing})) {
    return working.devices();
  }
  return fault.kind == &kinds::library_missing   ? working.library()
         : fault.kind == &kinds::cm_unavailable  ? working.connection_manager()
         : fault.kind == &kinds::netns_no_netdev ? working.interfaces()
                                                 : Strings();
}

}  // namespace

void contrast_with_host(const Assessment& process, const Machine& outside, Results& out) {
  const Assessment host = assess({outside, process.options, process.focus});
  const char* who = process.machine.place.in_container() ? "the container" : "the process";
  for (const Fault& fault : process.first_faults()) {
    if (const auto found = what_the_host_has(host, fault); !found.empty()) {
      out.annotations.push_back(
          {&fault, fmt::format("the host has {}; {} {} {}", listing(found, 3), who,
                               fault.is_any_of(files_that_do_not_open) ? "cannot open" : "lacks",
                               agreeing(found, "it", "them"))});
    }
  }
}

}  // namespace rdmadoctor
