#pragma once

#include <functional>
#include <map>
#include <set>

#include "probes/facts/options.hpp"
#include "report/engine/finding.hpp"
#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// What a fault does. For the last two, the severity depends on what else is usable.
enum class Impact {
  note,
  warning,
  failure,
  blocks,            // its subjects cannot be used; without subjects, nothing can
  blocks_by_intent,  // the same, but it looks meant: unused, or not passed in
};

struct Fault {
  std::string id;
  Impact impact = Impact::note;
  Strings subjects;
  std::string summary;
  Strings evidence;
  Fixes fixes;
  bool from_option = false;  // it is about our own command line, so it bears on any question

  bool breaks_expectation = false;

  [[nodiscard]] bool blocks() const { return impact >= Impact::blocks; }
};

// A call that failed on this machine, in a trial or a test; the limits may explain it.
struct FailedCall {
  std::string subject;
  std::string during;
  Failure failure;
};

// One machine's facts, and the faults that the rules have found in them so far.
class Examination {
 public:
  Examination(const Machine& examined, const Options& asked);
  Examination(const Examination&) = delete;
  Examination& operator=(const Examination&) = delete;
  ~Examination() = default;

  void add(Fault fault);
  // For later rules that know more. What a fault blocks cannot be changed.
  void revise_each(const std::function<void(Fault&)>& revise);
  void pass(Layer layer, std::string summary);
  void skip(Layer layer, std::string reason);

  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }
  [[nodiscard]] const Fault* find(std::string_view id) const;
  // Nothing for a layer that does not apply to this machine.
  [[nodiscard]] std::optional<Check> check_of(Layer layer) const;

  [[nodiscard]] std::vector<const Fault*> blocking(const PortView& view) const;
  [[nodiscard]] Strings blockers_of(const PortView& view) const;
  // By trial; for another process, by its node and libraries; and in a copy, presumed.
  [[nodiscard]] bool can_open(const Device& device) const;
  [[nodiscard]] bool knows_if_usable(const PortView& view) const;
  [[nodiscard]] bool usable(const PortView& view) const;
  [[nodiscard]] std::vector<const PortView*> usable_ports() const;
  // Whatever --device selects.
  [[nodiscard]] const std::vector<PortView>& all_ports() const {
    return names_devices() ? all_ports_ : ports;
  }
  [[nodiscard]] bool names_devices() const { return !options.devices.empty(); }

  const Machine& machine;
  const Options& options;
  std::vector<const Device*> devices;  // those that the options select
  std::vector<PortView> ports;
  std::vector<FailedCall> failed_calls;
  std::vector<Incident> incidents;

 private:
  std::vector<PortView> all_ports_;
  std::vector<Fault> faults_;
  std::multimap<std::string, std::size_t> blocked_subjects_;  // "" stands for all
  std::map<Layer, Check> checks_;
};

using PortList = std::vector<const PortView*>;

PortList ports_where(const Examination& exam, const std::function<bool(const PortView&)>& wanted);
Strings subjects_of(const PortList& ports);

// The other active ports of the same model and role, which would be expected to look alike.
PortList ports_of_same_model(const Examination& exam, const PortView& view);

// A line for each of the first few items, then a count of the rest.
template <class Item, class Describe>
Strings first_few(const std::vector<Item>& items, Describe describe) {
  constexpr std::size_t most = 3;
  Strings lines;
  for (const Item& item : items) {
    if (lines.size() == most && items.size() > most + 1) {
      lines.push_back(fmt::format("and {} more like these", items.size() - most));
      break;
    }
    lines.push_back(describe(item));
  }
  return lines;
}

inline Strings first_few(const Strings& lines) {
  return first_few(lines, std::identity());
}

}  // namespace rdmadoctor
