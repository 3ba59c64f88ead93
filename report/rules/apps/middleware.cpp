#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::fabric_no_verbs(
    "fabric.no-verbs", Layer::userspace, "libfabric or UCX was built without verbs",
    "The library cannot use any RDMA device, however healthy: `fi_info -p verbs` prints \"No data "
    "available\", and UCX falls back to TCP. It is a warning only when the environment selects "
    "that library.",
    "Install the distribution's build, or rebuild it with the headers of libibverbs and librdmacm "
    "present.");

namespace {

std::string variable_selecting(const Process& process, bool libfabric) {
  for (const auto& [name, value] : process.environment) {
    const auto says = [&](std::initializer_list<const char*> words) {
      return !value.starts_with('^') &&
             std::ranges::any_of(words, [&](auto word) { return mentions(value, word); });
    };
    if (libfabric
            ? name.starts_with("FI_VERBS") || (name == "FI_PROVIDER" && says({"verbs", "efa"})) ||
                  (name == "OMPI_MCA_mtl" && says({"ofi"}))
            : name.starts_with("UCX_IB") || (name == "OMPI_MCA_pml" && says({"ucx"})) ||
                  (name == "UCX_NET_DEVICES" && says({":"})) ||
                  (name == "UCX_TLS" && says({"rc", "ud", "dc", "ib"}))) {
      return fmt::format("{}={}", name, value);
    }
  }
  return {};
}

Fault built_without_verbs(const Machine& machine, const Middleware& library) {
  const bool fabric = library.name == "libfabric";
  const auto selector = variable_selecting(machine.process, fabric);
  Fault fault(&kinds::fabric_no_verbs, selector.empty() ? Impact::note : Impact::warning, {},
              library.name + " was built without verbs, so it cannot use RDMA",
              {library.path + " neither links libibverbs nor has a verbs plugin"},
              install_package(machine, fabric ? &Packages::libfabric : &Packages::ucx));
  if (!selector.empty()) {
    fault.evidence.push_back(selector + " shows that it is meant to be used");
  }
  fault.fixes.push_back(Fix(software_home(machine),
                            fmt::format("or rebuild it with {}, and rdma-core's headers installed",
                                        fabric ? "--enable-verbs" : "--with-verbs")));
  return fault;
}

void examine_middleware(const MachineView& host, Results& out) {
  for (const auto& library : host.machine.user_space.value_or(UserSpace{}).middleware) {
    if (library.has_verbs.is(false)) {
      out.add(built_without_verbs(host.machine, library));
    }
  }
}

}  // namespace

const RuleSet middleware_rules({&kinds::fabric_no_verbs}, examine_middleware);

}  // namespace rdmadoctor
