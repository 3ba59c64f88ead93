#include "report/commands/conclusion.hpp"

#include "report/advice/advice.hpp"
#include "report/commands/notes.hpp"
#include "report/commands/question.hpp"
#include "report/engine/words.hpp"
#include "report/rules/apps/gid_choice.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

std::string ports_text(const PortList& ports) {
  const Gid* gid =
      ports.size() == 1 && ports[0]->fabric == Fabric::roce ? best_gid(*ports[0]) : nullptr;
  return gid != nullptr
             ? fmt::format("{}, GID {} ({})", ports[0]->subject, gid->index, gid->address.text())
             : listing(subjects_of(ports));
}

class Conclusion {
 public:
  Conclusion(const Examination& exam, const Facts& facts, Report& report)
      : exam_(exam),
        facts_(facts),
        report_(report),
        usable_(exam.usable_ports()),
        failed_(std::ranges::count(report.findings, Severity::fail, &Finding::severity) > 0) {}

  void draw() {
    if (!facts_.machine.surveyed) {
      const auto& incidents = facts_.machine.incidents;
      const bool crashed = !incidents.empty() && incidents[0].kind == IncidentKind::crash;
      report_.error = {crashed ? ErrorCode::system : ErrorCode::timeout,
                       "the machine could not be examined"};
      return;
    }
    const std::optional<std::string> verdict = answer();
    if (verdict) {
      report_.verdict = *verdict;
    } else {
      const Check* skipped =
          find_where(report_.checks, [](auto& it) { return it.status == CheckStatus::skip; });
      report_.error = {
          ErrorCode::inconclusive,
          "too little could be learned here" + (skipped != nullptr ? ": " + skipped->reason : "")};
    }
    report_.notes = notes_for(exam_, facts_);
  }

 private:
  // Nothing when neither a failure nor a success was shown.
  [[nodiscard]] std::optional<std::string> either(bool shown, std::string yes,
                                                  std::string no) const {
    if (failed_) {
      return no;
    }
    return shown ? std::optional(std::move(yes)) : std::nullopt;
  }

  std::optional<std::string> answer() {
    switch (exam_.options.command) {
      case Command::devices:
        return either(
            !exam_.devices.empty(),
            fmt::format("{} of {} {}.", usable_.size(), counted(exam_.ports.size(), "port"),
                        facts_.machine.view() == View::copy ? "active" : "usable from here"),
            exam_.devices.empty() ? "No RDMA device to show." : "The list is not complete.");
      case Command::container:
        return about_container();
      case Command::link:
        return either(!ports_where(exam_, &PortView::active).empty(),
                      fmt::format("{} of {} up.", ports_where(exam_, &PortView::active).size(),
                                  counted(exam_.ports.size(), "port")),
                      "The links are not ready for RDMA.");
      case Command::gids:
        return about_gids();
      case Command::rxe:
        return about_softroce();
      case Command::rxe_setup:
        return about_setup();
      case Command::rxe_remove:
        return either(
            true,
            fmt::format("{} {}.", exam_.options.dry_run ? "Would remove" : "Removed",
                        exam_.options.name),
            facts_.rxe && facts_.rxe->steps.at(0).failure.value_or(Failure{}).error == ETIMEDOUT
                ? "The kernel will finish the removal when the device is no longer in use."
                : "Nothing was removed.");
      case Command::addrinfo:
        return either(
            facts_.lookup && std::ranges::any_of(facts_.lookup->entries, &AddressEntry::resolved),
            "The address resolves to an RDMA device and a route. No RDMA packet was sent.",
            "The address does not resolve to RDMA.");
      case Command::loopback:
        return either(!facts_.tests.empty(), "Loopback works, and the data was verified.",
                      std::ranges::any_of(facts_.tests, &TestRecord::passed)
                          ? "Loopback ran, but not all is well."
                          : "Loopback does not work here.");
      default:
        return about_everything();
    }
  }

  [[nodiscard]] std::optional<std::string> about_copy() const {
    if (copy_lacks_device_list(facts_.machine)) {
      return either(facts_.machine.user_space.has_value(),
                    "The libraries that RDMA needs are there. The copy shows no devices.",
                    "RDMA is not usable with what this copy holds.");
    }
    return either(!usable_.empty(),
                  fmt::format("The copy shows {} active: {}.", counted(usable_.size(), "port"),
                              listing(subjects_of(usable_))),
                  usable_.empty() ? "RDMA was not usable when this copy was made."
                                  : "The copy shows active ports, but not all is well.");
  }

  [[nodiscard]] std::optional<std::string> about_everything() const {
    if (facts_.machine.view() == View::copy) {
      return about_copy();
    }
    if (usable_.empty()) {
      return either(false, "", "RDMA is not usable here.");
    }
    const auto ports = ports_text(usable_);
    return either(
        true,
        fmt::format("RDMA {} here: {}.", facts_.tests.empty() ? "looks usable" : "works", ports),
        fmt::format("RDMA is there ({}), but programs may fail.",
                    listing(subjects_of(usable_), 2)));
  }

  std::optional<std::string> about_container() {
    const auto exposed = ports_where(exam_, [&](auto& it) { return exam_.can_open(it.device); });
    auto wanted = usable_.empty() ? ports_where(exam_, &PortView::active) : usable_;
    wanted.resize(std::min<std::size_t>(wanted.size(), 8));
    Strings paths;
    for (const PortView* view : wanted) {
      if (view->device.node) {
        add_once(paths, view->device.node->path);
      }
    }
    if (!paths.empty()) {
      if (facts_.machine.cm_node) {
        paths.push_back(facts_.machine.cm_node->path);
      }
      report_.recipes = container_recipes(facts_.machine, paths,
                                          std::ranges::any_of(wanted, &PortView::needs_netdev));
    }
    return either(!exposed.empty(), "RDMA is exposed here.", "RDMA is not fully exposed here.");
  }

  [[nodiscard]] std::optional<std::string> about_gids() const {
    const auto ports =
        ports_where(exam_, [](auto& it) { return it.active() && best_gid(it) != nullptr; });
    return either(
        !ports.empty(),
        ports.size() == 1
            ? fmt::format("Use {}.", ports_text(ports))
            : fmt::format("{} have a GID that works from here.", counted(ports.size(), "port")),
        ports.empty() ? "No GID works from here." : "Programs may not get a GID that works.");
  }

  std::optional<std::string> about_softroce() {
    if (!exam_.devices.empty()) {
      return either(!usable_.empty(), fmt::format("SoftRoCE looks sound: {}.", ports_text(usable_)),
                    "SoftRoCE is not sound here.");
    }
    if (!failed_) {
      report_.recipes = {{"host", "set it up", {"rdmadoctor rxe setup"}, true}};
    }
    return either(
        exam_.check_of(Layer::softroce).value_or(Check{.status = CheckStatus::skip}).status ==
            CheckStatus::ok,
        "SoftRoCE is possible here, and not set up.",
        "SoftRoCE cannot be set up here as things are.");
  }

  void say_how_to_keep(const RxeChange& change) {
    const auto command = fmt::format("rdmadoctor rxe setup --netdev {} --name {}",
                                     shell_quote(change.netdev), shell_quote(change.name));
    // systemd has its own quoting, and its own meanings for % and $.
    const bool plain = shell_quote(change.netdev + change.name) == change.netdev + change.name &&
                       !mentions(command, "%");
    if (!plain) {
      report_.recipes = {{"host",
                          "the link is gone after a reboot; to keep it, run this at boot",
                          {command},
                          true}};
      return;
    }
    report_.recipes = {
        {"host",
         "the link is gone after a reboot; to keep it, have rdmadoctor installed, save "
         "this as /etc/systemd/system/softroce.service, and enable it",
         {"systemctl enable softroce"},
         true,
         {"[Unit]", "Wants=network-online.target", "After=network-online.target", "[Service]",
          "Type=oneshot", "ExecStart=" + command, "[Install]", "WantedBy=multi-user.target"}}};
  }

  std::optional<std::string> about_setup() {
    const RxeChange change = facts_.rxe.value_or(RxeChange{});
    const bool undone = std::ranges::any_of(
        change.steps, [](const RxeStep& it) { return it.action > RxeAction::add_link; });
    const bool left_over = std::ranges::any_of(
        change.steps, [](auto& it) { return it.action > RxeAction::add_link && it.failure; });
    if (failed_ || undone) {
      if (change.steps.empty()) {
        return fmt::format("{} was already there, but does not work. It is left as it is.",
                           change.name);
      }
      return either(false, "",
                    left_over ? "SoftRoCE was not set up, and not every step could be undone."
                    : undone  ? "SoftRoCE was not set up. What was done has been undone."
                              : "SoftRoCE was not set up. Nothing was changed.");
    }
    if (!has_link_to_prove(exam_.options, facts_)) {
      return fmt::format("Would set up {} on {}. Nothing was changed.", change.name, change.netdev);
    }
    say_how_to_keep(change);
    return either(
        !usable_.empty(),
        fmt::format("SoftRoCE {} set up on {}: {}.", change.steps.empty() ? "was already" : "is",
                    change.netdev, ports_text(usable_)),
        "");
  }

  const Examination& exam_;
  const Facts& facts_;
  Report& report_;
  PortList usable_;
  bool failed_;
};

}  // namespace

void conclude(const Examination& exam, const Facts& facts, Report& report) {
  Conclusion(exam, facts, report).draw();
  withhold_verdict_if_cut_short(exam, report);
}

void withhold_verdict_if_cut_short(const Examination& exam, Report& report) {
  const auto incidents_of = [&](IncidentKind kind) {
    return std::ranges::count(exam.incidents, kind, &Incident::kind);
  };
  const bool failed_anyway =
      incidents_of(IncidentKind::timeout) > 0 ||
      std::ranges::any_of(report.findings, [](const Finding& it) {
        return it.severity == Severity::fail && it.id != "probe.timeout" && it.id != "path.slow";
      });
  if (incidents_of(IncidentKind::out_of_time) > 0 && !failed_anyway) {
    report.error = {ErrorCode::timeout, "--timeout ran out before there was an answer"};
    report.verdict.clear();
  }
}

}  // namespace rdmadoctor
