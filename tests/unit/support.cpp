#include "tests/unit/support.hpp"

#include <filesystem>
#include <fstream>

#include "report/commands/commands.hpp"

namespace rdmadoctor {
namespace {

DeviceFile open_node(const std::string& name, DeviceNumber number) {
  return {.path = "/dev/infiniband/" + name,
          .expected = number,
          .file = FileStatus{number, 0666},
          .open_error = 0};
}

Device& add_device(Machine& machine, int number, Port port) {
  port.state = PortState::active;
  port.physical_state = PhysicalState::link_up;
  port.rate_gbit = 100.0;
  port.mtu = 4096;
  return machine.devices.emplace_back(Device{
      .name = fmt::format("mlx5_{}", number),
      .index = number,
      .driver_id = 1,
      .node_guid = Guid{0x1000U + number},
      .pci = PciFunction{fmt::format("0000:{:02x}:00.0", number), 0x15b3, 0x101b, "mlx5_core"},
      .node = open_node(fmt::format("uverbs{}", number), {231, 192U + number}),
      .ports = {std::move(port)},
      .verbs = VerbsTrial{.listed = true, .opened = true, .registered = true}});
}

}  // namespace

Ip ip(std::string_view text) {
  return Ip::parse(text).value();
}

void add_roce_device(Machine& machine, int number) {
  const auto name = fmt::format("eth{}", number);
  const auto link_local = ip(fmt::format("fe80::{}", number + 1));
  const auto address = ip(fmt::format("10.0.{}.1", number));
  const int index = number + 2;
  machine.network.netdevs.value->push_back({.name = name,
                                            .index = index,
                                            .up = true,
                                            .carrier = true,
                                            .mtu = 9000,
                                            .addresses = {{address, 24}, {link_local, 64}},
                                            .answers_arp_for_others = true});
  add_device(machine, number,
             {.link_layer = LinkLayer::ethernet,
              .netdev = name,
              .gids = std::vector<Gid>{{0, link_local, GidType::roce_v1, index},
                                       {1, link_local, GidType::roce_v2, index},
                                       {2, address, GidType::roce_v1, index},
                                       {3, address, GidType::roce_v2, index}}});
}

void add_infiniband_device(Machine& machine, int number) {
  add_device(machine, number,
             {.link_layer = LinkLayer::infiniband,
              .lid = 10 + number,
              .sm_lid = 1,
              .gids = std::vector<Gid>{{0, ip(fmt::format("fe80::2:c903:{}", number + 1)),
                                        GidType::infiniband}},
              .pkeys = {0xffff}});
}

Machine healthy_machine() {
  Machine machine{
      .surveyed = true,
      .place = {.hostname = "node",
                .kernel_release = "6.8.0-1-aws",
                .os_ids = {"ubuntu", "debian"},
                .runtime = Runtime::host},
      .process = {.uid = 1000,
                  .groups = {1000},
                  .initial_user_namespace = true,
                  .initial_net_namespace = true,
                  .memlock_soft = unlimited,
                  .memlock_hard = unlimited},
      .kernel = {.sysfs_mounted = true, .sysfs_has_rdma = true, .netns_shared = true},
      .cm_node = open_node("rdma_cm", {10, 58}),
      .network = {.netdevs =
                      std::vector<Netdev>{{.name = "lo", .index = 1, .up = true, .loopback = true}},
                  .roce_sockets = std::vector<RoceSocket>()},
      .user_space = UserSpace{.verbs = {"/usr/lib/libibverbs.so.1", "", 50},
                              .cm = {"/usr/lib/librdmacm.so.1", "", 50},
                              .providers = Providers{"/etc/libibverbs.d",
                                                     "/usr/lib/libibverbs",
                                                     "-rdmav34.so",
                                                     Terms{"mlx5"},
                                                     {"/usr/lib/libibverbs/libmlx5-rdmav34.so"}}}};
  add_roce_device(machine, 0);
  return machine;
}

Netdev& netdev(Machine& machine, std::string_view name) {
  return *find_where(*machine.network.netdevs.value,
                     [&](const Netdev& it) { return it.name == name; });
}

void withhold_node(Device& device) {
  device.node->file = {};
  device.node->open_error.reset();
  device.node->filesystem = "tmpfs";
  device.verbs = VerbsTrial{};
}

TestRecord passed_test(TestKind kind, const std::string& device) {
  const PortAddress address{.device = device, .fabric = Fabric::roce};
  return {{{.kind = kind, .size = 1000}, address, address},
          {.stage = Stage::done,
           .sent = 1200,
           .timed = 1000,
           .elapsed_ns = 1'000'000,
           .intact = 1,
           .round_trips = RoundTrips{2000, 4000, 6000, 8000, 10000, 4200}},
          {.stage = Stage::done}};
}

std::string findings_of(const Report& report) {
  Strings parts;
  for (const auto& finding : report.findings) {
    parts.push_back(fmt::format("{} {}", name_of(finding.severity), finding.id()));
  }
  return join(parts, ", ");
}

std::string findings_of(const Machine& machine, const Options& options) {
  return findings_of(judge({.machine = machine}, options));
}

void check_golden(const std::string& file, const std::string& text) {
  CAPTURE(file);
  if (std::getenv("RDMADOCTOR_REWRITE_GOLDEN") != nullptr) {
    std::ofstream(golden_directory + file) << text;
  }
  CHECK(FileTree().read(golden_directory + file).value_or("no such file") == text);
}

TemporaryTree::TemporaryTree(const std::map<std::string, std::string>& files)
    : root_(std::filesystem::canonical(std::filesystem::temp_directory_path()) /
            "rdmadoctor-XXXXXX") {
  REQUIRE(mkdtemp(root_.data()) != nullptr);
  for (const auto& [name, content] : files) {
    const std::filesystem::path path = root_ + name;
    std::filesystem::create_directories(path.parent_path());
    if (content.starts_with("-> ")) {
      std::filesystem::create_symlink(content.substr(3), path);
    } else {
      std::ofstream(path) << content;
    }
  }
}

TemporaryTree::~TemporaryTree() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Dice::text(std::string_view alphabet, std::size_t longest) {
  std::string result(below(longest + 1), ' ');
  for (char& letter : result) {
    letter = alphabet[below(alphabet.size())];
  }
  return result;
}

std::string Dice::bytes(std::size_t longest) {
  std::string result(below(longest + 1), ' ');
  for (char& letter : result) {
    letter = static_cast<char>(below(256));
  }
  return result;
}

}  // namespace rdmadoctor
