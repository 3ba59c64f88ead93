#include "probes/base/json.hpp"
#include "report/commands/machine.hpp"
#include "report/rules/softroce/softroce.hpp"

namespace rdmadoctor {
namespace {

// Until there is a link to test, only what prevents the change matters.
Relevance relevance_to_change(const Assessment& host, const Fault& fault) {
  return relevant_if(!host.machine.surveyed || fault.kind == &kinds::named_device_missing ||
                     (fault.is_in({Layer::softroce}) && !fault.blocks()));
}

// Whether the link is there to be tested, because it was added now or before.
bool has_link(const RxeChange& change) {
  return change.steps.empty() || std::ranges::any_of(change.steps, [](const RxeStep& step) {
           return step.action == RxeAction::add_link && step.tried && !step.failure;
         });
}

Question setup_question(const Assessment& host, const RxeChange& change) {
  using enum Layer;
  if (!has_link(change)) {
    return Question({softroce}, [&](const Fault& it) {
      return it.kind == &kinds::library_missing ? Relevance::full : relevance_to_change(host, it);
    });
  }
  // A link that carried data is not undone because of a limit.
  const bool works = std::ranges::any_of(host.loopback_tests, &TestRecord::passed);
  return Question({link, addressing, softroce, loopback}, [works](const Fault& it) {
    return works && it.is_in({limits}) ? Relevance::at_most_warning : relevance_to_softroce(it);
  });
}

Answer setup_answer(const Assessment& host, const RxeChange& change) {
  const auto usable = host.usable_ports();
  if (change.steps.empty()) {
    return {
        !usable.empty(),
        fmt::format("SoftRoCE was already set up on {}, as {}", change.netdev, ports_text(usable)),
        change.name + " was already there, and is unchanged, but it does not work"};
  }
  auto undoing = change.steps;
  std::erase_if(undoing, [](auto& it) {
    return it.action == RxeAction::load_module || it.action == RxeAction::add_link;
  });
  const bool left_over =
      std::ranges::any_of(undoing, [](auto& it) { return it.failure.has_value(); });
  const auto no =
      fmt::format("SoftRoCE was not set up, and {}", left_over ? "not every step could be undone"
                                                     : undoing.empty() ? "nothing was changed"
                                                                       : "its steps were undone");
  if (has_link(change)) {
    return {undoing.empty() && !usable.empty(),
            fmt::format("SoftRoCE is set up on {}, as {}", change.netdev, ports_text(usable)), no};
  }
  return {
      std::ranges::none_of(change.steps, &RxeStep::tried),
      fmt::format("Nothing was changed. This would set up {} on {}", change.name, change.netdev),
      no};
}

Fix set_up_at_boot(const RxeChange& change) {
  const auto command = fmt::format("rdmadoctor rxe setup --netdev {} --name {}",
                                   shell_quote(change.netdev), shell_quote(change.name));
  // systemd has its own quoting, and its own meanings for % and $.
  if (shell_quote(change.netdev + change.name) != change.netdev + change.name ||
      mentions(command, "%")) {
    return as_root("optional: to have the device after a reboot too, run this at boot", {command});
  }
  return Fix("host",
             "optional: to have the device after a reboot too, install rdmadoctor, save this as "
             "/etc/systemd/system/softroce.service, and enable it",
             {"systemctl enable softroce"}, true,
             {"[Unit]", "Wants=network-online.target", "After=network-online.target", "[Service]",
              "Type=oneshot", "ExecStart=" + command, "[Install]", "WantedBy=multi-user.target"});
}

void judge_rxe_setup(const Facts& facts, ReportBuilder& builder) {
  const RxeChange& change = required(facts.rxe);
  const Assessment host =
      assess_machine(facts, builder.options(), {}, [&](const Assessment& it, Results& out) {
        examine_rxe_setup(it, change, out);
        if (!it.check_of(Layer::softroce)) {
          out.pass(Layer::softroce, "nothing prevents a new device");
        }
      });
  report_machine(host, facts, setup_question(host, change), setup_answer(host, change), builder);
  if (has_link(change) && builder.report.has_answer_yes()) {
    builder.report.recipes = {set_up_at_boot(change)};
  }
}

void judge_rxe_remove(const Facts& facts, ReportBuilder& builder) {
  const RxeChange& change = required(facts.rxe);
  const Assessment host =
      assess_machine(facts, builder.options(), {}, [&](const Assessment& it, Results& out) {
        examine_rxe_removal(it, change, out);
        out.pass(Layer::softroce, "nothing prevents the removal");
      });
  const auto failure = change.steps.empty() ? std::nullopt : change.steps[0].failure;
  const bool held_open = !std::ranges::all_of(change.users, &Holder::kernel);
  const Answer answer(
      !failure,
      fmt::format("{} {}{}", host.options.dry_run ? "Would remove" : "Removed", host.options.name,
                  held_open ? ", once no program has it open" : ""),
      failure && failure->error == ETIMEDOUT
          ? "The kernel will finish the removal when the device is no longer in use"
          : "Nothing was removed");
  report_machine(host, facts,
                 {{Layer::softroce}, std::bind_front(relevance_to_change, std::cref(host))}, answer,
                 builder);
}

std::string step_text(const RxeStep& step, const RxeChange& change) {
  switch (step.action) {
    case RxeAction::load_module:
      return "modprobe rdma_rxe";
    case RxeAction::add_link:
      return fmt::format("rdma link add {} type rxe netdev {}", shell_quote(change.name),
                         shell_quote(change.netdev));
    case RxeAction::delete_link:
      return "rdma link delete " + shell_quote(change.name);
    case RxeAction::unload_module:
      return "rmmod rdma_rxe";
    case RxeAction::unknown:
      break;
  }
  return "(a step that this release does not know)";
}

void write_rxe_change(Page& page, const Report& report) {
  const RxeChange& change = report.facts.value().rxe.value();
  for (const auto& step : change.steps) {
    if (step.tried) {
      page.put("  ").put(step.failure ? "FAIL" : "done", step.failure ? Ink::red : Ink::green);
    } else if (report.options.dry_run && report.status() != Status::fail) {
      page.put("  would");
    } else {
      continue;
    }
    page.pad_to(8).command(step_text(step, change), 10);
  }
  page.blank();
  write_tests(page, report);
}

void add_change_json(Json& document, const Report& report) {
  if (report.facts) {
    const RxeChange& change = report.facts->rxe.value();
    Json steps = Json::array();
    for (const auto& step : change.steps) {
      steps.push_back({{"action", name_of(step.action)}, {"done", step.tried && !step.failure}});
    }
    document["change"] = {{"name", change.name}, {"netdev", change.netdev}, {"steps", steps}};
  }
}

}  // namespace

const CommandReport rxe_setup_report{.name = "rxe setup",
                                     .judge = judge_rxe_setup,
                                     .write_text = write_rxe_change,
                                     .add_json = add_change_json,
                                     .lists_passed_checks = true};
const CommandReport rxe_remove_report("rxe remove", judge_rxe_remove, write_rxe_change,
                                      add_change_json);

}  // namespace rdmadoctor
