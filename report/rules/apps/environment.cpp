#include "report/engine/words.hpp"
#include "report/rules/apps/device_filters.hpp"
#include "report/rules/apps/gid_choice.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> gid_variables{{
    {"NCCL_IB_GID_INDEX", "NCCL"},
    {"UCX_IB_GID_INDEX", "UCX"},
    {"NVSHMEM_IB_GID_INDEX", "NVSHMEM"},
    {"MC_GID_INDEX", "Mooncake"},
    {"FI_VERBS_GID_IDX", "libfabric"},
}};

class EnvironmentRules {
 public:
  explicit EnvironmentRules(Examination& exam)
      : exam_(exam),
        process_(exam.machine.process),
        filters_(device_filters(process_)),
        working_(ports_where(
            exam, [&](const PortView& it) { return it.active() && exam.blocking(it).empty(); })) {}

  [[nodiscard]] bool has_ports() const { return !working_.empty(); }
  [[nodiscard]] const Strings& settings_seen() const { return seen_; }

  void judge() {
    if (nccl_avoids_rdma()) {
      exam_.add({"env.device-filter",
                 Impact::note,
                 {},
                 "NCCL is told not to use RDMA",
                 {"NCCL_IB_DISABLE=1 or NCCL_NET=Socket is set"},
                 {{"shell", "if that is not meant", {"unset NCCL_IB_DISABLE NCCL_NET"}}}});
    }
    for (const auto& filter : filters_) {
      if (filter.library != "NCCL" || !nccl_avoids_rdma()) {
        judge_filter(filter);
      }
    }
    for (const auto& [variable, library] : gid_variables) {
      const auto value = process_.variable(variable);
      if (value && (std::string_view(library) != "NCCL" || !nccl_avoids_rdma())) {
        judge_pin(variable, library, *value);
      }
    }
    if (const auto index = exam_.options.traffic.gid_index) {
      judge_index(
          fmt::format("--gid-index {}", *index), *index, roce_ports_of(""),
          {"shell", "leave --gid-index out, or name a slot that this lists", {"rdmadoctor gids"}},
          true);
    }
  }

 private:
  [[nodiscard]] bool nccl_avoids_rdma() const {
    return process_.variable("NCCL_IB_DISABLE") == "1" ||
           lowercase(process_.variable("NCCL_NET").value_or("")) == "socket";
  }

  // A port that --device left unexamined is presumed to work if it is active.
  [[nodiscard]] bool admits_unexamined_port(const DeviceFilter& filter) const {
    for (const auto& device : exam_.machine.devices) {
      for (const auto& port : device.ports) {
        if (!exam_.options.selects(device, port) && port.state == PortState::active &&
            filter.admits(view_of(exam_.machine, device, port))) {
          return true;
        }
      }
    }
    return false;
  }

  [[nodiscard]] Fixes fixes_for(const DeviceFilter& filter) const {
    Fixes fixes{
        {"shell", fmt::format("let {} choose", filter.library), {"unset " + filter.variable}}};
    const bool takes_list = filter.library != "libfabric";
    Strings names;
    for (const PortView* view : working_) {
      if (takes_list && names.size() < 16) {
        names.push_back(fmt::format("{}:{}", view->device.name, view->port.number));
      }
    }
    if (!names.empty()) {
      fixes.push_back(
          {"shell",
           "or name ports that work",
           {fmt::format("export {}={}", filter.variable, shell_quote(join(names, ",")))}});
    }
    return fixes;
  }

  void judge_filter(const DeviceFilter& filter) {
    seen_.push_back(filter.variable);
    const auto setting = fmt::format("{}={}", filter.variable, filter.value);
    Strings idle_entries;
    for (const auto& entry : filter.entries) {
      if (std::ranges::none_of(working_,
                               [&](auto* view) { return filter.matches(entry, *view); })) {
        idle_entries.push_back(entry.name);
      }
    }
    Fault fault{.id = "env.device-filter",
                .evidence = {"usable here: " + listing(subjects_of(working_), 8)},
                .fixes = fixes_for(filter)};
    const bool admits_some =
        std::ranges::any_of(working_, [&](auto* it) { return filter.admits(*it); });
    if (admits_unexamined_port(filter) ||
        (admits_some && (filter.excludes || idle_entries.empty()))) {
      return;
    }
    if (admits_some) {
      fault.summary =
          fmt::format("{} also names {}, not usable here", filter.variable, listing(idle_entries));
    } else if (filter.library == "UCX" && !filter.excludes &&
               std::ranges::all_of(filter.entries, [&](auto& it) {
                 return exam_.machine.network.named(it.name) != nullptr;
               })) {
      fault.summary = setting + " names only network interfaces, so UCX will use TCP";
    } else {
      fault.impact = Impact::failure;
      fault.summary = fmt::format("{} leaves {} no usable port", setting, filter.library);
    }
    exam_.add(std::move(fault));
  }

  [[nodiscard]] PortList roce_ports_of(std::string_view library) const {
    PortList ports = working_;
    std::erase_if(ports, [&](const PortView* view) {
      return view->fabric != Fabric::roce || view->gids.empty() ||
             std::ranges::any_of(
                 filters_, [&](auto& it) { return it.library == library && !it.admits(*view); });
    });
    return ports;
  }

  void judge_pin(const std::string& variable, std::string_view library, const std::string& value) {
    seen_.push_back(variable);
    const auto ports = roce_ports_of(library);
    const Fix unset{
        "shell",
        fmt::format("let {} choose; an index differs between hosts, and moves", library),
        {"unset " + variable}};
    if (const auto index = parse_number<int>(trim(value))) {
      if (*index >= 0) {
        judge_index(fmt::format("{}={}", variable, value), *index, ports, unset);
      }
    } else if (lowercase(value) != "auto" && !ports.empty() && best_gid(*ports[0])->index != 0) {
      // NCCL alone treats an empty value as unset.
      exam_.add({"env.gid-index",
                 library == "NCCL" && value.empty() ? Impact::note : Impact::warning,
                 subjects_of(ports),
                 fmt::format("{} is set to '{}', which some programs read as 0", variable, value),
                 {fmt::format("the GID to use on {} is {}, not 0", ports[0]->subject,
                              best_gid(*ports[0])->index)},
                 {unset}});
    }
  }

  static std::pair<Impact, std::string> trouble_with_slot(const PortView& view, int index) {
    const auto at_index = [&](const Gid& gid) { return gid.index == index; };
    const Gid* gid = find_where(view.gids, at_index);
    const Gid& best = *best_gid(view);
    if (gid == nullptr) {
      return {Impact::failure, find_where(*view.port.gids, at_index) == nullptr
                                   ? "an empty slot"
                                   : "a GID whose address is not assigned here"};
    }
    if (gid->address.is_link_local_v6() && !best.address.is_link_local_v6()) {
      return {Impact::warning, "a link-local GID, which no router passes"};
    }
    return {Impact::note, gid->type != best.type ? "a RoCE v1 GID, which no router passes" : ""};
  }

  void judge_index(const std::string& setting, int index, PortList ports, const Fix& fix,
                   bool from_option = false) {
    std::pair<Impact, std::string> worst;
    for (const PortView* view : ports) {
      worst = std::max(worst, trouble_with_slot(*view, index));
    }
    std::erase_if(ports,
                  [&](const PortView* view) { return trouble_with_slot(*view, index) != worst; });
    if (!worst.second.empty()) {
      exam_.add(
          {"env.gid-index",
           worst.first,
           subjects_of(ports),
           fmt::format("{} names {}, on {}", setting, worst.second, listing(subjects_of(ports), 3)),
           first_few(ports,
                     [](const PortView* view) {
                       const Gid& best = *best_gid(*view);
                       return fmt::format("the GID to use on {} is {}, {} ({})", view->subject,
                                          best.index, best.address.text(),
                                          gid_type_text(best.type));
                     }),
           {fix},
           from_option});
    }
  }

  Examination& exam_;
  const Process& process_;
  std::vector<DeviceFilter> filters_;
  PortList working_;
  Strings seen_;
};

}  // namespace

void examine_environment(Examination& exam) {
  EnvironmentRules rules(exam);
  if (!rules.has_ports()) {
    exam.skip(Layer::environment,
              exam.ports.empty() ? "no device to examine" : "no port is usable");
    return;
  }
  rules.judge();
  const auto& seen = rules.settings_seen();
  exam.pass(Layer::environment,
            seen.empty() ? "no variable pins a device or a GID"
                         : fmt::format("{} {}", listing(seen), agreeing(seen, "fits", "fit")));
}

}  // namespace rdmadoctor
