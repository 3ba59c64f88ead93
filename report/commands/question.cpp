#include "report/commands/question.hpp"

#include "report/rules/catalogue.hpp"

namespace rdmadoctor {
namespace {

using enum Layer;

template <class About>
Layer layer_of(const About& about) {
  return catalogue_entry(about.id).layer;
}

template <class About>
bool is_one_of(const About& about, std::initializer_list<std::string_view> ids) {
  return contains(ids, about.id);
}

Question about_devices() {
  // What is there is the question; why a device is unusable is only part of the answer.
  return {
      {kernel},
      [](const Fault& it) { return layer_of(it) == kernel || it.blocks(); },
      [](const Finding& it) { return layer_of(it) == kernel ? Severity::fail : Severity::info; }};
}

Question about_container() {
  return {{kernel, nodes, userspace, limits}, [](const Fault& it) {
            return layer_of(it) <= limits || is_one_of(it, {"netns.no-netdev", "rxe.wrong-netns"});
          }};
}

Question about_gids() {
  return {{kernel, addressing, environment}, [](const Fault& it) {
            return layer_of(it) == kernel || layer_of(it) == addressing ||
                   is_one_of(it, {"link.down", "link.no-sm", "env.gid-index"});
          }};
}

Question about_softroce() {
  return {{kernel, nodes, userspace, link, addressing, softroce}, [](const Fault& it) {
            const bool no_link_yet = it.id == "device.none" && it.subjects.empty();
            return !no_link_yet && layer_of(it) != environment &&
                   !is_one_of(it, {"device.driver-missing", "netns.exclusive", "fabric.no-verbs"});
          }};
}

Question about_change(const Options& options, const Facts& facts) {
  if (has_link_to_prove(options, facts)) {
    const bool proven = std::ranges::any_of(facts.tests, &TestRecord::passed);
    return {{link, addressing, softroce, loopback},
            about_softroce().bears_on,
            [proven](const Finding& it) {
              return proven && layer_of(it) == limits ? Severity::warn : Severity::fail;
            }};
  }
  return {{softroce}, [&](const Fault& it) {
            if (!facts.machine.surveyed || it.id == "library.missing") {
              return options.command == Command::rxe_setup || !facts.machine.surveyed;
            }
            return layer_of(it) == softroce ? !it.blocks()
                                            : it.id == "device.none" && !it.subjects.empty();
          }};
}

Question about_address(const Facts& facts) {
  const bool answered =
      facts.lookup && (facts.lookup->name_failure || !facts.lookup->entries.empty());
  return {{addressing},
          [answered](const Fault& it) {
            if (it.id.starts_with("addr.") || it.id.starts_with("probe.") ||
                is_one_of(it, {"cm.failed", "cm.unavailable", "device.none"})) {
              return true;
            }
            // What blocks a port matters only as the cause of getting no answer.
            return it.blocks() && (answered ? is_one_of(it, {"netns.no-netdev", "rxe.wrong-netns"})
                                            : layer_of(it) <= limits);
          },
          [](const Finding& it) {
            return it.id == "cm.unavailable" ? Severity::info : Severity::fail;
          }};
}

Question about_loopback() {
  return {{loopback}, [](const Fault& it) {
            return it.blocks() || layer_of(it) == kernel || layer_of(it) >= loopback ||
                   (layer_of(it) == limits && it.impact == Impact::failure) || it.from_option;
          }};
}

}  // namespace

bool has_link_to_prove(const Options& options, const Facts& facts) {
  return options.command == Command::rxe_setup && facts.rxe &&
         (facts.rxe->steps.empty() ||
          std::ranges::any_of(facts.rxe->steps, [](const RxeStep& step) {
            return step.action == RxeAction::add_link && step.tried && !step.failure;
          }));
}

Question question_of(const Options& options, const Facts& facts) {
  switch (options.command) {
    case Command::devices:
      return about_devices();
    case Command::container:
      return about_container();
    case Command::link:
      return {{kernel, link},
              [](const Fault& it) { return layer_of(it) == kernel || layer_of(it) == link; }};
    case Command::gids:
      return about_gids();
    case Command::rxe:
      return about_softroce();
    case Command::rxe_setup:
    case Command::rxe_remove:
      return about_change(options, facts);
    case Command::addrinfo:
      return about_address(facts);
    case Command::loopback:
      return about_loopback();
    case Command::serve:
      return {{kernel, nodes, userspace, limits, link, addressing, softroce},
              [](const Fault& it) { return layer_of(it) != environment; }};
    default:
      return {
          {kernel, nodes, userspace, limits, link, addressing, environment, softroce, loopback}};
  }
}

}  // namespace rdmadoctor
