#include "report/engine/words.hpp"
#include "report/rules/host/link.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// `link` tries no verbs, so it counts the ports that are active.
bool counts_as_usable(const Examination& exam, const PortView& view) {
  return exam.options.command == Command::link ? view.active() : exam.usable(view);
}

std::string rate_shortfall(const PortView* view) {
  if (const auto rate = real_rate(*view)) {
    return fmt::format("{} runs at {:g} Gb/s", view->subject, *rate);
  }
  return view->subject +
         (is_software(view->device) ? " is a software device, with no rate" : " has no known rate");
}

void fail_slow_ports(Examination& exam, const PortList& slow, double expected) {
  const auto subjects = subjects_of(slow);
  Fault fault{
      "link.slow",
      Impact::failure,
      subjects,
      fmt::format("{} {} short of the expected {:g} Gb/s", listing(subjects, 3),
                  agreeing(subjects, "falls", "fall"), expected),
      first_few(slow, rate_shortfall),
      {real_rate(*slow[0])
           ? look_at_cable(*slow[0], "check the cable, and which speeds the switch port allows")
           : Fix{"shell", "measure instead, with --min-bandwidth"}}};
  if (exam.find(fault.id) == nullptr) {
    exam.add(std::move(fault));
    return;
  }
  exam.revise_each([&](Fault& earlier) {
    if (earlier.id == fault.id) {
      earlier = fault;
    }
  });
}

// Faults that look unintended are blamed first, and the others only if those are too few.
std::size_t blame_blocking_faults(Examination& exam, std::size_t lacking, const std::string& why) {
  std::set<const Fault*> blamed;
  std::set<const PortView*> explained;
  for (const Impact impact : {Impact::blocks, Impact::blocks_by_intent}) {
    if (explained.size() >= lacking) {
      break;
    }
    for (const auto& view : exam.ports) {
      for (const Fault* fault : exam.blocking(view)) {
        if (fault->impact == impact && !counts_as_usable(exam, view) &&
            !contains(exam.options.ignore, fault->id)) {
          blamed.insert(fault);
          explained.insert(&view);
        }
      }
    }
  }
  exam.revise_each([&](Fault& fault) {
    if (blamed.contains(&fault)) {
      fault.breaks_expectation = true;
      fault.evidence.push_back(why);
    }
  });
  return explained.size();
}

void fail_lacking_ports(Examination& exam, const PortList& usable, std::size_t expected) {
  const auto why =
      fmt::format("{} usable, and {} expected", counted(usable.size(), "port"), expected);
  const auto lacking = expected - usable.size();
  const bool already_failed =
      exam.ports.empty() && std::ranges::any_of(exam.faults(), &Fault::blocks);
  if (blame_blocking_faults(exam, lacking, why) >= lacking || already_failed) {
    return;
  }
  exam.add(
      {"device.none",
       Impact::failure,
       {},
       "there are fewer ports than expected",
       {why, exam.ports.empty()
                 ? "none is known"
                 : "present: " +
                       listing(subjects_of(ports_where(exam, [](auto&) { return true; })), 16)},
       {{"host",
         "see whether an adapter has left the PCI bus, or its driver has failed",
         {"lspci | grep -iE 'infiniband|ethernet'", "dmesg --level err,warn"},
         true}}});
}

}  // namespace

void examine_port_expectations(Examination& exam) {
  const auto rate = exam.options.expect_rate_gbit;
  const auto count = exam.options.expect_ports;
  if (!rate && !count) {
    return;
  }
  const auto usable = ports_where(exam, [&](auto& it) { return counts_as_usable(exam, it); });
  PortList slow = usable;
  std::erase_if(slow, [&](const PortView* it) { return real_rate(*it) >= rate; });
  if (rate && !slow.empty() && (!count || usable.size() - slow.size() < count)) {
    fail_slow_ports(exam, slow, *rate);
  }
  if (usable.size() < count.value_or(1)) {
    fail_lacking_ports(exam, usable, count.value_or(1));
  }
}

}  // namespace rdmadoctor
