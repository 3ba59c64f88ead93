#include <cerrno>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

class UserSpaceRules {
 public:
  UserSpaceRules(Examination& exam, const UserSpace& found)
      : exam_(exam), place_(exam.machine.place), found_(found) {}

  void report_missing_library() {
    const bool absent = found_.verbs.path.empty();
    auto fixes = install_package(
        place_, mentions(found_.verbs.error, "libnl") ? Package::libnl : Package::verbs, !absent);
    prefer_system_libraries(fixes);
    exam_.add({"library.missing",
               Impact::blocks,
               {},
               absent ? "libibverbs is not installed" : found_.verbs.path + " does not load",
               {found_.verbs.error},
               fixes});
  }

  void report_providers() {
    // Devices with the same fault are reported together.
    std::map<std::string, Fault> faults;
    for (const Device* device : exam_.devices) {
      if (auto fault = device->vanished ? std::nullopt : fault_of(*device)) {
        faults.emplace(fault->summary, *fault).first->second.subjects.push_back(device->name);
      }
    }
    for (auto& [summary, fault] : faults) {
      fault.summary = fmt::format("{}: {}", listing(fault.subjects, 3), summary);
      exam_.add(std::move(fault));
    }
  }

  // With no device to go by, as in an image.
  void report_no_providers() {
    const auto& providers = found_.providers;
    if (providers && (providers->files.empty() || providers->configured.value_or({}).empty())) {
      exam_.add(provider_fault(
          "provider.missing", "libibverbs has no provider, so it can use no device",
          {providers->files.empty() ? "there is none in " + providers->directory
                                    : "no file in " + providers->config_directory + " names one"},
          !providers->files.empty()));
    }
  }

 private:
  void prefer_system_libraries(Fixes& fixes) const {
    const auto search_path = exam_.machine.process.variable("LD_LIBRARY_PATH").value_or("");
    if (contains(split(search_path, ":"), directory_of(found_.verbs.path))) {
      fixes.insert(fixes.begin(),
                   {"shell",
                    fmt::format("this libibverbs comes from {}; use the system's instead",
                                directory_of(found_.verbs.path)),
                    {"unset LD_LIBRARY_PATH"}});
    }
  }

  [[nodiscard]] Fault provider_fault(const char* id, std::string summary, Strings evidence,
                                     bool reinstall) const {
    auto fixes = install_package(place_, Package::providers, reinstall);
    prefer_system_libraries(fixes);
    return {id, Impact::blocks, {}, std::move(summary), std::move(evidence), fixes};
  }

  [[nodiscard]] Strings warnings_about(std::string_view word) const {
    auto lines = split(found_.list_output, "\n");
    std::erase_if(lines, [&](const std::string& line) { return !mentions(line, word); });
    lines.resize(std::min<std::size_t>(lines.size(), 2));
    return lines;
  }

  [[nodiscard]] std::optional<Fault> too_old(const Driver& driver) const {
    if (!found_.verbs.release || *found_.verbs.release >= driver.first_release) {
      return std::nullopt;
    }
    return Fault{"provider.mismatch",
                 Impact::blocks,
                 {},
                 fmt::format("rdma-core {} is too old for this adapter", *found_.verbs.release),
                 {fmt::format("the {} provider came with release {}", driver.provider,
                              driver.first_release)},
                 upgrade_rdma_core(place_, driver.first_release)};
  }

  // What the files alone show, so that it is found even while a node is missing too.
  [[nodiscard]] std::optional<Fault> fault_in_files(const Driver& driver,
                                                    const Providers& providers) const {
    const auto name = fmt::format("lib{}-rdmav", driver.provider);
    const auto expected = fmt::format("lib{}{}", driver.provider, providers.suffix);
    const auto file = providers.file_for(driver.provider);
    const auto* other = find_where(providers.files,
                                   [&](const auto& it) { return base_name(it).starts_with(name); });
    if (!file && other != nullptr) {
      return provider_fault(
          "provider.mismatch",
          fmt::format("the {} provider is from another release than libibverbs", driver.provider),
          {fmt::format("{} loads {}", found_.verbs.path, expected), "what is there is " + *other},
          true);
    }
    if (!file) {
      return provider_fault("provider.missing",
                            fmt::format("the {} provider is not installed", driver.provider),
                            {fmt::format("there is no {}/{}", providers.directory, expected)},
                            !providers.files.empty() || !contains(place_.os_ids, "debian"));
    }
    if (std::ranges::any_of(providers.configured.value_or({}), [&](const std::string& it) {
          return it == driver.provider || it.ends_with(fmt::format("/lib{}", driver.provider));
        })) {
      return std::nullopt;
    }
    const auto& directory = providers.config_directory;
    const auto config = shell_quote(fmt::format("{}/{}.driver", directory, driver.provider));
    Fault fault{
        "provider.missing",
        Impact::blocks,
        {},
        fmt::format("the {} provider is installed, but no .driver file names it", driver.provider),
        {providers.configured.error != 0
             ? fmt::format("reading {} gives {}", directory, errno_text(providers.configured.error))
             : fmt::format("no readable file in {} has the line 'driver {}'", directory,
                           driver.provider)},
        {{software_home(place_),
          "add the file",
          {"install -d -m 755 " + shell_quote(directory),
           fmt::format("echo 'driver {}' > {}", driver.provider, config), "chmod 644 " + config},
          true}}};
    prefer_system_libraries(fault.fixes);
    return fault;
  }

  [[nodiscard]] std::optional<Fault> why_not_listed(const Device& device,
                                                    const VerbsTrial& trial) const {
    const Driver* driver = provider_of(device, found_.verbs.release);
    const std::string_view provider = driver != nullptr ? driver->provider : "";
    if (auto fault = !provider.empty() && found_.providers
                         ? fault_in_files(*driver, *found_.providers)
                         : std::nullopt) {
      return fault;
    }
    if (!trial.provider_error.empty()) {
      const bool lacks_file = mentions(trial.provider_error, "cannot open shared object");
      return provider_fault(lacks_file ? "provider.missing" : "provider.mismatch",
                            fmt::format("the {} provider does not load", provider),
                            {trial.provider_error}, true);
    }
    if (!device.node || !device.node->file.known()) {
      return std::nullopt;
    }
    if (found_.list_failure) {
      return Fault{"device.unusable",
                   Impact::blocks,
                   {},
                   "libibverbs cannot list devices",
                   {describe(*found_.list_failure), "it needs RDMA netlink or /sys"},
                   {{"host", "mount /sys here, or allow netlink sockets"}}};
    }
    if (auto warnings = warnings_about("kernel ABI"); !warnings.empty()) {
      return Fault{"provider.mismatch",
                   Impact::blocks,
                   {},
                   "the provider rejects the kernel driver's ABI",
                   warnings,
                   {{software_home(place_),
                     "install the libraries that go with the host's driver: the vendor's "
                     "for a vendor's driver, otherwise a newer rdma-core"}}};
    }
    Strings evidence{
        "the kernel lists the device and its node is there, but ibv_get_device_list leaves it out"};
    append(evidence, warnings_about(provider));
    return provider_fault("provider.missing", "no installed provider accepts it", evidence, true);
  }

  [[nodiscard]] std::optional<Fault> why_not_opened(const VerbsTrial& trial) const {
    if (!trial.failure || is_due_to_limits(exam_.machine, *trial.failure)) {
      return std::nullopt;
    }
    Strings evidence{describe(*trial.failure)};
    append(evidence,
           first_few(split(trial.output, "\n"), [](auto& line) { return "it printed: " + line; }));
    if (!trial.opened &&
        contains(std::array{EINVAL, EOPNOTSUPP, EPROTONOSUPPORT}, trial.failure->error)) {
      return Fault{"provider.mismatch",
                   Impact::blocks,
                   {},
                   "the kernel driver refuses this provider",
                   evidence,
                   {{software_home(place_),
                     "install a newer rdma-core, or the vendor's if the host's driver is"},
                    read_kernel_log("")}};
    }
    return Fault{"device.unusable", Impact::blocks,       {}, trial.failure->call + " fails",
                 evidence,          {read_kernel_log("")}};
  }

  [[nodiscard]] std::optional<Fault> fault_without_trial(const Device& device) const {
    const Driver* driver = provider_of(device, found_.verbs.release);
    if (driver == nullptr || driver->provider.empty()) {
      return std::nullopt;
    }
    const auto fault = too_old(*driver);
    return fault || !found_.providers ? fault : fault_in_files(*driver, *found_.providers);
  }

  [[nodiscard]] std::optional<Fault> fault_of(const Device& device) const {
    if (exam_.machine.view() != View::own) {
      return fault_without_trial(device);
    }
    if (!device.verbs || device.verbs->registered) {
      return std::nullopt;
    }
    const Driver* driver = driver_of(device);
    if (auto fault = driver != nullptr && !device.verbs->opened ? too_old(*driver) : std::nullopt) {
      return fault;
    }
    return device.verbs->listed ? why_not_opened(*device.verbs)
                                : why_not_listed(device, *device.verbs);
  }

  Examination& exam_;
  const HostInfo& place_;
  const UserSpace& found_;
};

std::string summary_of(const Examination& exam, const UserSpace& found) {
  Strings providers;
  for (const Device* device : exam.devices) {
    if (const Driver* driver = provider_of(*device, found.verbs.release);
        driver != nullptr && !driver->provider.empty()) {
      add_once(providers, std::string(driver->provider));
    }
  }
  auto summary =
      found.verbs.release ? fmt::format("rdma-core {}", *found.verbs.release) : "libibverbs";
  if (!providers.empty()) {
    summary += fmt::format(" with the {} {}", listing(providers),
                           agreeing(providers, "provider", "providers"));
  }
  return summary;
}

}  // namespace

void examine_user_space(Examination& exam) {
  const auto& found = exam.machine.user_space;
  if (!found) {
    exam.skip(Layer::userspace,
              exam.machine.view() == View::copy ? not_in_a_copy : "the libraries were not tried");
    return;
  }
  UserSpaceRules rules(exam, *found);
  exam.pass(Layer::userspace, summary_of(exam, *found));
  if (!found->verbs.loads()) {
    rules.report_missing_library();
  } else if (exam.machine.view() == View::copy && exam.machine.devices.empty()) {
    rules.report_no_providers();
  } else {
    rules.report_providers();
  }
  examine_middleware(exam);
}

}  // namespace rdmadoctor
