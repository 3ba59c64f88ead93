#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// What the host has in working order, for a fault of one kind; empty if it has nothing better.
class HostAssets {
 public:
  HostAssets(const Examination& host, const Fault& fault)
      : host_(host), ports_(ports_where(host, [&](const PortView& it) {
          return fault.subjects.empty() || contains(fault.subjects, it.subject) ||
                 contains(fault.subjects, it.device.name);
        })) {}

  [[nodiscard]] Strings devices() const {
    return each_port([](const PortView& it) { return it.device.name; });
  }

  [[nodiscard]] Strings nodes() const {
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
    const bool works = host_.machine.cm_node && host_.find("cm.unavailable") == nullptr;
    return works ? Strings{"a working rdma_cm"} : Strings();
  }

 private:
  [[nodiscard]] std::string release_text() const {
    const auto release = host_.machine.user_space.value().verbs.release;
    return release ? fmt::format(" (rdma-core {})", *release) : "";
  }

  [[nodiscard]] Strings each_port(const std::function<std::string(const PortView&)>& asset) const {
    Strings assets;
    for (const PortView* view : ports_) {
      add_once(assets, asset(*view));
    }
    std::erase(assets, "");
    return assets;
  }

  const Examination& host_;
  PortList ports_;
};

Strings what_the_host_has(const Examination& host, const Fault& fault) {
  const HostAssets assets(host, fault);
  if (fault.id.starts_with("node.")) {
    return assets.nodes();
  }
  if (fault.id.starts_with("provider.")) {
    return assets.providers();
  }
  if (fault.id == "library.missing") {
    return assets.library();
  }
  if (fault.id == "cm.unavailable") {
    return assets.connection_manager();
  }
  if (fault.id == "netns.no-netdev") {
    return assets.interfaces();
  }
  const bool about_devices =
      fault.id == "netns.exclusive" || (fault.id == "device.none" && !fault.subjects.empty());
  return about_devices ? assets.devices() : Strings();
}

}  // namespace

void contrast_with_host(Examination& exam, const Machine& host) {
  Examination outside(host, exam.options);
  examine_machine(outside);
  const char* who = exam.machine.place.in_container() ? "the container" : "the process";
  exam.revise_each([&](Fault& fault) {
    if (const auto assets = what_the_host_has(outside, fault); !assets.empty()) {
      const bool present = fault.id.starts_with("node.") && fault.id != "node.missing";
      fault.evidence.push_back(fmt::format("the host has {}; {} {} {}", listing(assets, 3), who,
                                           present ? "cannot open" : "lacks",
                                           agreeing(assets, "it", "them")));
    }
  });
}

}  // namespace rdmadoctor
