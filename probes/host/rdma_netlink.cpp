#include "probes/host/rdma_netlink.hpp"

#include <netlink/attr.h>
#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

// RDMA_NLDEV_ATTR_DEV_TYPE and RDMA_DEVICE_TYPE_SMI, which headers before Linux 6.11 lack.
constexpr int device_type_attribute = 99;
constexpr std::uint8_t smi_device_type = 1;

Device device_from(const Attributes& reply) {
  Device device;
  device.name = reply.text(RDMA_NLDEV_ATTR_DEV_NAME).value_or("");
  device.index = reply.number<std::uint32_t>(RDMA_NLDEV_ATTR_DEV_INDEX);
  device.protocol = reply.text(RDMA_NLDEV_ATTR_DEV_PROTOCOL).value_or("");
  device.firmware.value = reply.text(RDMA_NLDEV_ATTR_FW_VERSION);
  device.node_guid.value = reply.number<Guid>(RDMA_NLDEV_ATTR_NODE_GUID);
  device.system_guid.value = reply.number<Guid>(RDMA_NLDEV_ATTR_SYS_IMAGE_GUID);
  device.smi = reply.number<std::uint8_t>(device_type_attribute) == smi_device_type;
  return device;
}

Port port_from(const Attributes& reply) {
  Port port;
  port.number = reply.number<int>(RDMA_NLDEV_ATTR_PORT_INDEX).value_or(1);
  port.state =
      enum_numbered<PortState>(reply.number<std::uint8_t>(RDMA_NLDEV_ATTR_PORT_STATE).value_or(0));
  port.physical_state = enum_numbered<PhysicalState>(
      reply.number<std::uint8_t>(RDMA_NLDEV_ATTR_PORT_PHYS_STATE).value_or(0));
  port.lid.value = reply.number<int>(RDMA_NLDEV_ATTR_LID);
  port.sm_lid.value = reply.number<int>(RDMA_NLDEV_ATTR_SM_LID);
  port.netdev = reply.text(RDMA_NLDEV_ATTR_NDEV_NAME).value_or("");
  return port;
}

std::optional<DeviceFile> device_file_from(const Attributes& reply) {
  const auto name = reply.text(RDMA_NLDEV_ATTR_CHARDEV_NAME);
  const auto number = reply.number<std::uint64_t>(RDMA_NLDEV_ATTR_CHARDEV);
  if (!name || !number) {
    return std::nullopt;
  }
  const auto encoded = static_cast<unsigned>(*number);
  return DeviceFile{.path = "/dev/infiniband/" + *name,
                    .expected = DeviceNumber{(encoded >> 8U) & 0xfffU,
                                             (encoded & 0xffU) | ((encoded >> 12U) & 0xfff00U)}};
}

template <class Convert>
auto convert_each(Convert convert) {
  return [convert](const std::vector<Attributes>& replies) {
    std::vector<decltype(convert(replies.front()))> converted;
    converted.reserve(replies.size());
    for (const auto& reply : replies) {
      converted.push_back(convert(reply));
    }
    return converted;
  };
}

void ignore_replies(const std::vector<Attributes>& /*replies*/) {}

}  // namespace

RdmaNetlink::RdmaNetlink() : socket_(NETLINK_RDMA) {}

Result<std::vector<Attributes>> RdmaNetlink::request(const char* name, int command, int flags,
                                                     std::optional<unsigned> device_index,
                                                     const NetlinkSocket::Fill& fill) {
  const auto fill_all = [&](nl_msg* message) {
    if (device_index) {
      nla_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, *device_index);
    }
    if (fill) {
      fill(message);
    }
  };
  return socket_.request(name, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags, fill_all)
      .map([](const Strings& all) { return std::vector<Attributes>(all.begin(), all.end()); });
}

Result<std::vector<Device>> RdmaNetlink::devices() {
  return request("netlink device list", RDMA_NLDEV_CMD_GET, NLM_F_DUMP)
      .map(convert_each(device_from));
}

Result<std::vector<Port>> RdmaNetlink::ports(unsigned device_index) {
  return request("netlink port list", RDMA_NLDEV_CMD_PORT_GET, NLM_F_DUMP, device_index)
      .map(convert_each(port_from));
}

std::optional<bool> RdmaNetlink::netns_shared() {
  const auto replies = request("netlink system query", RDMA_NLDEV_CMD_SYS_GET, 0);
  if (!replies || replies->empty()) {
    return std::nullopt;
  }
  const auto mode = replies->front().number<std::uint8_t>(RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
  return mode ? std::optional(*mode != 0) : std::nullopt;
}

Result<Counters> RdmaNetlink::counters(unsigned device_index, int port) {
  const auto replies =
      request("netlink counters", RDMA_NLDEV_CMD_STAT_GET, 0, device_index,
              [&](nl_msg* message) { nla_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, port); });
  if (!replies) {
    return tl::make_unexpected(replies.error());
  }
  Counters counters;
  for (const auto& reply : *replies) {
    for (const auto& entry : reply.entries(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS)) {
      const auto name = entry.text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
      const auto value = entry.number<std::uint64_t>(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);
      if (name && value) {
        counters[*name] = *value;
      }
    }
  }
  return counters;
}

std::vector<Holder> RdmaNetlink::holders(unsigned device_index) {
  struct Resource {
    int command;
    int list;
    unsigned Holder::* count;
    bool shows_kernel_use = false;  // some modules allocate a PD on every device, used or not
  };
  // Linux lists contexts only from 5.13. On older kernels, a PD identifies the process instead.
  constexpr std::array<Resource, 5> resources{{
      {RDMA_NLDEV_CMD_RES_CTX_GET, RDMA_NLDEV_ATTR_RES_CTX, nullptr},
      {RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_ATTR_RES_PD, nullptr},
      {RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP, &Holder::queue_pairs, true},
      {RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID, nullptr, true},
      {RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_ATTR_RES_MR, &Holder::memory_regions},
  }};
  std::vector<Holder> found;
  for (const Resource& resource : resources) {
    const auto replies =
        request("netlink resource list", resource.command, NLM_F_DUMP, device_index);
    for (const auto& reply : replies.value_or(std::vector<Attributes>())) {
      for (const auto& entry : reply.entries(resource.list)) {
        const auto module = entry.text(RDMA_NLDEV_ATTR_RES_KERN_NAME);
        const Holder owner{.pid = entry.number<int>(RDMA_NLDEV_ATTR_RES_PID),
                           .program = module.value_or(""),
                           .kernel = module.has_value()};
        Holder* known = find_where(found, [&](const Holder& it) {
          return it.pid == owner.pid && it.program == owner.program;
        });
        // ib_core has a management QP on every port.
        if (known == nullptr && module && (!resource.shows_kernel_use || module == "ib_core")) {
          continue;
        }
        Holder& holder = known != nullptr ? *known : found.emplace_back(owner);
        if (resource.count != nullptr) {
          ++(holder.*resource.count);
        }
      }
    }
  }
  return found;
}

std::optional<Attributes> RdmaNetlink::request_chardev(const char* type,
                                                       std::optional<unsigned> device_index) {
  const auto replies = request(
      "netlink device file query", RDMA_NLDEV_CMD_GET_CHARDEV, 0, device_index,
      [&](nl_msg* message) { nla_put_string(message, RDMA_NLDEV_ATTR_CHARDEV_TYPE, type); });
  return replies && !replies->empty() ? std::optional(replies->front()) : std::nullopt;
}

void RdmaNetlink::add_uverbs_file(Device& device) {
  if (const auto reply = request_chardev("uverbs", device.index)) {
    device.node = device_file_from(*reply);
    device.driver_id = reply->number<std::uint32_t>(RDMA_NLDEV_ATTR_UVERBS_DRIVER_ID);
  }
}

std::optional<DeviceFile> RdmaNetlink::rdma_cm_file() {
  const auto reply = request_chardev("rdma_cm", std::nullopt);
  return reply ? device_file_from(*reply) : std::nullopt;
}

Result<> RdmaNetlink::add_link(const std::string& name, const std::string& type,
                               const std::string& netdev) {
  const auto fill = [&](nl_msg* message) {
    nla_put_string(message, RDMA_NLDEV_ATTR_DEV_NAME, name.c_str());
    nla_put_string(message, RDMA_NLDEV_ATTR_LINK_TYPE, type.c_str());
    nla_put_string(message, RDMA_NLDEV_ATTR_NDEV_NAME, netdev.c_str());
  };
  return request("netlink link add", RDMA_NLDEV_CMD_NEWLINK, 0, {}, fill).map(ignore_replies);
}

Result<> RdmaNetlink::delete_link(unsigned device_index) {
  return request("netlink link delete", RDMA_NLDEV_CMD_DELLINK, 0, device_index)
      .map(ignore_replies);
}

}  // namespace rdmadoctor
