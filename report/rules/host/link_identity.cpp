#include "report/engine/words.hpp"
#include "report/rules/host/link.hpp"

namespace rdmadoctor {
namespace {

bool ipoib_should_be_up(const Examination& exam, const PortView& view) {
  const auto twins = ports_of_same_model(exam, view);
  const auto twins_with = [&](bool up) {
    return std::ranges::count_if(twins, [&](auto* it) { return it->port.ipoib_up.is(up); });
  };
  return view.has_routable_address() || twins_with(true) > twins_with(false);
}

std::string pkeys_text(const PortView* view) {
  Strings slots;
  for (std::size_t index = 0; index < view->port.pkeys.size(); ++index) {
    if (view->port.pkeys[index] != 0) {
      slots.push_back(fmt::format("{:#06x} at index {}", view->port.pkeys[index], index));
    }
  }
  return fmt::format("{} has {}", view->subject, listing(slots));
}

PortList ports_without_default_partition(const Examination& exam, bool has_another) {
  return ports_where(exam, [&](const PortView& view) {
    const auto index = full_membership_index(view.port);
    return view.active() && !view.port.pkeys.empty() && index != 0 &&
           has_another == index.has_value();
  });
}

void report_limited_members(Examination& exam) {
  const auto ports = ports_without_default_partition(exam, false);
  if (const auto subjects = subjects_of(ports); !ports.empty()) {
    auto evidence = first_few(ports, pkeys_text);
    evidence.emplace_back(
        "a key without the 0x8000 bit reaches only full members, such as storage");
    exam.add(
        {"link.pkey",
         Impact::warning,
         subjects,
         fmt::format("{} {} a full member of no partition", listing(subjects, 3),
                     agreeing(subjects, "is", "are")),
         evidence,
         {{"fabric", "give the port full membership in the subnet manager's partitions.conf"}}});
  }
}

void report_partition_elsewhere(Examination& exam) {
  const auto ports = ports_without_default_partition(exam, true);
  if (ports.empty()) {
    return;
  }
  const auto subjects = subjects_of(ports);
  const auto first = full_membership_index(ports[0]->port);
  const auto index = std::to_string(first.value());
  auto evidence = first_few(ports, pkeys_text);
  evidence.emplace_back("NCCL and perftest use index 0 unless told; UCX and rdma_cm find the key");
  const bool one_index_fits = std::ranges::all_of(
      ports_where(exam, &PortView::active),
      [&](auto* it) { return it->port.pkeys.empty() || full_membership_index(it->port) == first; });
  exam.add({"link.pkey",
            one_index_fits && exam.machine.process.variable("NCCL_IB_PKEY") == index
                ? Impact::note
                : Impact::warning,
            subjects,
            fmt::format("the partition to use on {} is not at index 0", listing(subjects, 3)),
            evidence,
            {one_index_fits ? Fix{"shell",
                                  "name the index; perftest takes --pkey_index=" + index,
                                  {"export NCCL_IB_PKEY=" + index}}
                            : Fix{"fabric",
                                  "no one index fits every port: have the subnet manager put the "
                                  "key first, with indx0 in partitions.conf"}}});
}

}  // namespace

void report_ipoib_down(Examination& exam) {
  const auto ports = ports_where(exam, [&](const PortView& view) {
    return view.active() && view.port.ipoib_up.is(false) && ipoib_should_be_up(exam, view);
  });
  if (ports.empty()) {
    return;
  }
  const auto subjects = subjects_of(ports);
  auto evidence = first_few(ports, [](const PortView* view) {
    return fmt::format(
        "{} is down, though {}", view->port.netdev,
        view->has_routable_address() ? "it has an address" : "those of the same model are up");
  });
  evidence.emplace_back("plain verbs work without it; rdma_cm and TCP over that port do not");
  Fix switch_on{"host",
                "bring it up; if it stays down, the subnet manager refuses its broadcast group",
                {},
                true};
  for (const PortView* view : ports) {
    if (switch_on.commands.size() < 4) {
      switch_on.commands.push_back(
          fmt::format("ip link set dev {} up", shell_quote(view->port.netdev)));
    }
  }
  exam.add({"link.ipoib-down",
            Impact::warning,
            subjects,
            fmt::format("the IPoIB interface of {} is down", listing(subjects, 3)),
            evidence,
            {switch_on}});
}

void report_partitions(Examination& exam) {
  report_limited_members(exam);
  report_partition_elsewhere(exam);
}

void report_zero_guids(Examination& exam) {
  const auto has_zero = [](const PortView& view) {
    return view.active() && view.device.node_guid.is(Guid{0}) && view.fabric != Fabric::efa &&
           view.fabric != Fabric::unknown;
  };
  const auto ports = ports_where(exam, has_zero);
  if (ports.empty()) {
    return;
  }
  const bool spare = !exam.names_devices() &&
                     std::ranges::none_of(ports, &PortView::has_routable_address) &&
                     ports_where(exam, &PortView::active).size() > ports.size();
  Strings names;
  for (const PortView* view : ports) {
    add_once(names, view->device.name);
  }
  exam.add({"device.zero-guid",
            spare ? Impact::note : Impact::warning,
            names,
            fmt::format("{} {} a node GUID of zero, so rdma_cm cannot use {}", listing(names, 3),
                        agreeing(names, "has", "have"), agreeing(names, "it", "them")),
            {"librdmacm finds a device by its GUID; plain verbs programs work without one"},
            {{"host",
              "give the virtual function an identity, then unbind and bind its driver",
              {ports[0]->fabric == Fabric::infiniband
                   ? "ip link set dev PF vf NUMBER node_guid GUID port_guid GUID"
                   : "ip link set dev PF vf NUMBER mac ADDRESS"},
              true}}});
}

}  // namespace rdmadoctor
