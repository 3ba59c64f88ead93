#include "report/rules/apps/device_filters.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::env_gid_index(
    "env.gid-index", Layer::environment, "a GID index is pinned to a slot that will not work",
    "NCCL_IB_GID_INDEX, UCX_IB_GID_INDEX or the like names a slot that is empty, belongs to "
    "another namespace, or is only link-local. Indexes differ between hosts and pods, and move "
    "when addresses change.",
    "Unset it: NCCL from 2.21.5 and UCX choose a good GID themselves. `rdmadoctor gids` shows "
    "which.");

const FindingKind kinds::env_device_filter(
    "env.device-filter", Layer::environment,
    "a device filter in the environment selects no usable port",
    "NCCL_IB_HCA, UCX_NET_DEVICES or the like names devices that are absent or unusable here. NCCL "
    "then goes on over TCP, far slower.",
    "Unset it, or name the usable ports that `rdmadoctor devices` lists.");
const FindingKind kinds::gid_index_option = env_gid_index;

namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> gid_variables{{
    {"NCCL_IB_GID_INDEX", "NCCL"},
    {"UCX_IB_GID_INDEX", "UCX"},
    {"NVSHMEM_IB_GID_INDEX", "NVSHMEM"},
    {"MC_GID_INDEX", "Mooncake"},
    {"FI_VERBS_GID_IDX", "libfabric"},
}};

// What can be wrong with the GID at a given index.
struct SlotProblem {
  Impact impact;
  const char* text;
};
constexpr SlotProblem empty_slot{Impact::failure, "an empty slot"};
constexpr SlotProblem foreign_gid{Impact::failure, "a GID whose address is not assigned here"};
constexpr SlotProblem link_local_gid{Impact::warning,
                                     "a link-local GID, which routers do not forward"};
constexpr SlotProblem roce_v1_gid{Impact::note, "a RoCE v1 GID, which routers do not forward"};

std::string best_gid_text(const PortView* view) {
  const Gid& best = *best_gid(*view);
  return fmt::format("the GID to use on {} is {}, {} ({})", view->subject, best.index,
                     best.address.text(), gid_type_text(best.type));
}

class EnvironmentRules {
 public:
  EnvironmentRules(const Assessment& host, Results& out)
      : host_(host),
        out_(out),
        process_(host.machine.process),
        filters_(device_filters(process_)),
        working_(host.ports_where(
            [&](const PortView& it) { return it.active() && host.blockers_of(it).empty(); })) {}

  void judge() {
    if (working_.empty()) {
      return out_.skip(Layer::environment,
                       host_.ports.empty() ? "no device to examine" : "no port is usable");
    }
    if (const auto name = nccl_avoids_rdma()) {
      out_.add(
          kinds::env_device_filter, Impact::note, {},
          fmt::format("{}={} makes NCCL use TCP, not RDMA", *name, process_.environment.at(*name)),
          {"it is set in this environment"},
          {{"shell", "if that is not intended", {"unset " + *name}}});
    }
    for (const auto& filter : filters_) {
      if (filter.library != "NCCL" || !nccl_avoids_rdma()) {
        judge_filter(filter);
      }
    }
    for (const auto& [variable, library] : gid_variables) {
      const auto value = process_.variable(variable);
      if (value && (std::string_view(library) != "NCCL" || !nccl_avoids_rdma())) {
        judge_gid_variable(variable, library, *value);
      }
    }
    if (const auto index = host_.options.traffic.gid_index) {
      judge_index(
          fmt::format("--gid-index {}", *index), *index, roce_ports_of(""),
          {"shell", "leave --gid-index out, or name a slot that this lists", {"rdmadoctor gids"}},
          kinds::gid_index_option);
    }
    const auto passed = seen_.empty() ? "no variable selects a device or a GID"
                                      : "usable ports and GIDs are selected by " + listing(seen_);
    out_.pass(Layer::environment, out_.faults.empty() ? passed : out_.faults[0].summary);
  }

 private:
  // The variable that turns RDMA off for NCCL, if there is one.
  std::optional<std::string> nccl_avoids_rdma() const {
    if (process_.variable("NCCL_IB_DISABLE") == "1") {
      return "NCCL_IB_DISABLE";
    }
    return lowercase(process_.variable("NCCL_NET").value_or("")) == "socket"
               ? std::optional("NCCL_NET")
               : std::nullopt;
  }

  // A port that --device leaves out was not examined, so it is assumed to work if it is active.
  bool selects_unexamined_port(const DeviceFilter& filter) const {
    return std::ranges::any_of(host_.all_ports, [&](const PortView& it) {
      return !host_.options.selects(it.device, it.port) && it.active() && filter.selects(it);
    });
  }

  Fixes fixes_for(const DeviceFilter& filter) const {
    Fixes fixes{
        {"shell", fmt::format("let {} choose", filter.library), {"unset " + filter.variable}}};
    Strings names = texts_of(
        working_, [](auto* it) { return fmt::format("{}:{}", it->device.name, it->port.number); });
    names.resize(std::min<std::size_t>(names.size(), 16));
    if (filter.library != "libfabric") {  // it takes only one name
      fixes.push_back(
          Fix("shell", "or name ports that work",
              {fmt::format("export {}={}", filter.variable, shell_quote(join(names, ",")))}));
    }
    return fixes;
  }

  void judge_filter(const DeviceFilter& filter) {
    seen_.push_back(filter.variable);
    const auto setting = fmt::format("{}={}", filter.variable, filter.value);
    const auto matches_none = [&](auto& entry) {
      return std::ranges::none_of(working_, [&](auto* it) { return filter.matches(entry, *it); });
    };
    const auto unusable_entries =
        texts_of(only(filter.entries, matches_none), &DeviceFilter::Entry::name);
    Fault fault{.kind = &kinds::env_device_filter,
                .evidence = {"usable here: " + listing(subjects_of(working_), 8)},
                .fixes = fixes_for(filter)};
    const bool selects_some =
        std::ranges::any_of(working_, [&](auto* it) { return filter.selects(*it); });
    if (selects_unexamined_port(filter) ||
        (selects_some && (filter.excludes || unusable_entries.empty()))) {
      return;
    }
    if (selects_some) {
      fault.summary = fmt::format("{} also names {}, not usable here", filter.variable,
                                  listing(unusable_entries));
    } else if (filter.library == "UCX" && !filter.excludes &&
               std::ranges::all_of(filter.entries, [&](auto& it) {
                 return host_.machine.network.named(it.name) != nullptr;
               })) {
      fault.summary = setting + " names only network interfaces, so UCX will use TCP";
    } else {
      fault.impact = Impact::failure;
      fault.summary = fmt::format("{} leaves {} no usable port", setting, filter.library);
    }
    out_.add(std::move(fault));
  }

  PortList roce_ports_of(std::string_view library) const {
    PortList ports = working_;
    std::erase_if(ports, [&](const PortView* view) {
      return view->fabric != Fabric::roce || view->gids.empty() ||
             std::ranges::any_of(
                 filters_, [&](auto& it) { return it.library == library && !it.selects(*view); });
    });
    return ports;
  }

  void judge_gid_variable(const std::string& variable, std::string_view library,
                          const std::string& value) {
    seen_.push_back(variable);
    const auto ports = roce_ports_of(library);
    const Fix unset(
        "shell", fmt::format("let {} choose; an index differs between hosts, and moves", library),
        {"unset " + variable});
    if (const auto index = parse_number<int>(trim(value))) {
      if (*index >= 0) {
        judge_index(fmt::format("{}={}", variable, value), *index, ports, unset);
      }
    } else if (lowercase(value) != "auto" && !ports.empty() && best_gid(*ports[0])->index != 0) {
      // Only NCCL treats an empty value as unset.
      out_.add(kinds::env_gid_index,
               library == "NCCL" && value.empty() ? Impact::note : Impact::warning,
               subjects_of(ports),
               fmt::format("{} is set to '{}', which some programs read as 0", variable, value),
               {fmt::format("the GID to use on {} is {}, not 0", ports[0]->subject,
                            best_gid(*ports[0])->index)},
               {unset});
    }
  }

  static const SlotProblem* problem_with_slot(const PortView& view, int index) {
    const auto at_index = [&](const Gid& gid) { return gid.index == index; };
    const Gid* gid = find_where(view.gids, at_index);
    const Gid& best = *best_gid(view);
    if (gid == nullptr) {
      return find_where(*view.port.gids, at_index) == nullptr ? &empty_slot : &foreign_gid;
    }
    if (gid->address.is_link_local_v6() && !best.address.is_link_local_v6()) {
      return &link_local_gid;
    }
    return gid->type != best.type ? &roce_v1_gid : nullptr;
  }

  void judge_index(const std::string& setting, int index, const PortList& ports, const Fix& fix,
                   const FindingKind& kind = kinds::env_gid_index) {
    for (const SlotProblem* worst : {&empty_slot, &foreign_gid, &link_local_gid, &roce_v1_gid}) {
      const auto affected =
          only(ports, [&](auto* it) { return problem_with_slot(*it, index) == worst; });
      if (const auto subjects = subjects_of(affected); !affected.empty()) {
        out_.add(kind, worst->impact, subjects,
                 fmt::format("{} names {}, on {}", setting, worst->text, listing(subjects, 3)),
                 first_few(affected, best_gid_text), {fix});
        return;
      }
    }
  }

  const Assessment& host_;
  Results& out_;
  const Process& process_;
  std::vector<DeviceFilter> filters_;
  PortList working_;
  Strings seen_;
};

void examine_environment(const Assessment& host, Results& out) {
  EnvironmentRules(host, out).judge();
}

}  // namespace

const RuleSet environment_rules({&kinds::env_gid_index, &kinds::env_device_filter}, nullptr,
                                examine_environment, Needs::live_machine);

}  // namespace rdmadoctor
