#include "report/rules/apps/gid_choice.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

using Gids = std::vector<Gid>;

std::optional<int> pinned_index(const Process& process, const char* variable) {
  const auto index = parse_number<int>(process.variable(variable).value_or(""));
  return index >= 0 ? index : std::nullopt;
}

bool in_subnet(const Ip& ip, std::string_view subnet) {
  const auto slash = subnet.find('/');
  const auto base = Ip::parse(subnet.substr(0, slash));
  const auto prefix = parse_integer<int>(subnet.substr(slash + 1));
  return base && prefix && ip.network(*prefix) == base->network(*prefix);
}

// NCCL starts at slot 0, and replaces its choice by a later entry that is better: first one of the
// wanted address family, and then a routable one of the wanted RoCE version.
int nccl_pick(const Gids& gids, const Process& process) {
  const bool wants_v4 = process.variable("NCCL_IB_ADDR_FAMILY") != "AF_INET6";
  const auto wanted_type =
      process.variable("NCCL_IB_ROCE_VERSION_NUM") == "1" ? GidType::roce_v1 : GidType::roce_v2;
  const auto range = process.variable("NCCL_IB_ADDR_RANGE").value_or("");
  const Gid* current = &gids.front();
  for (const Gid& gid : gids) {
    if (gid.address.is_v4() != wants_v4 || (!range.empty() && !in_subnet(gid.address, range))) {
      continue;
    }
    const bool current_is_good =
        current->type == wanted_type && !current->address.is_link_local_v6();
    if (current->address.is_v4() != wants_v4 ||
        (!current_is_good && gid.type == wanted_type && !gid.address.is_link_local_v6())) {
      current = &gid;
    }
  }
  return current->index;
}

int ucx_pick(Gids gids, const Process& process) {
  const auto setting = process.variable("UCX_IB_ROCE_SUBNETS").value_or("all");
  const bool negated = setting.starts_with('^');
  const auto subnets = split(setting, "^,");
  std::erase_if(gids, [&](const Gid& gid) {
    return setting != "all" && negated == std::ranges::any_of(subnets, [&](const auto& subnet) {
                                 return in_subnet(gid.address, subnet);
                               });
  });
  return gids.empty() ? 0 : std::ranges::max_element(gids, {}, gid_rank)->index;
}

int perftest_pick(const Gids& gids) {
  return std::ranges::max_element(gids, {},
                                  [](const Gid& gid) {
                                    return (gid.address.is_v4() ? 100 : 0) +
                                           (gid.address.is_link_local_v6() ? 0 : 10) +
                                           (gid.type == GidType::roce_v2 ? 2 : 1);
                                  })
      ->index;
}

}  // namespace

std::vector<std::pair<std::string, int>> picks_of_programs(const PortView& view,
                                                           const Process& process) {
  const auto gids = view.port.gids.value_or({});
  if (view.fabric != Fabric::roce || gids.empty()) {
    return {};
  }
  return {{"NCCL", pinned_index(process, "NCCL_IB_GID_INDEX").value_or(nccl_pick(gids, process))},
          {"UCX", pinned_index(process, "UCX_IB_GID_INDEX").value_or(ucx_pick(gids, process))},
          {"perftest", perftest_pick(gids)}};
}

}  // namespace rdmadoctor
