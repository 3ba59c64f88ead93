#pragma once

#include "probes/facts/device.hpp"
#include "probes/host/netlink_socket.hpp"

namespace rdmadoctor {

// The kernel's NLDEV interface, which `rdma` also uses. It sees the caller's network namespace.
class RdmaNetlink {
 public:
  RdmaNetlink();

  // The devices are returned without their ports and device files.
  Result<std::vector<Device>> devices();
  Result<std::vector<Port>> ports(unsigned device_index);
  std::optional<bool> netns_shared();
  Result<Counters> counters(unsigned device_index, int port);

  // A process's Holder::program is left empty, because netlink gives only the pid.
  std::vector<Holder> holders(unsigned device_index);

  // These two can make the kernel load ib_uverbs and rdma_ucm. They need Linux 5.3.
  void add_uverbs_file(Device& device);
  std::optional<DeviceFile> rdma_cm_file();

  Result<> add_link(const std::string& name, const std::string& type, const std::string& netdev);
  Result<> delete_link(unsigned device_index);

 private:
  Result<std::vector<Attributes>> request(const char* name, int command, int flags,
                                          std::optional<unsigned> device_index = {},
                                          const NetlinkSocket::Fill& fill = {});
  std::optional<Attributes> request_chardev(const char* type, std::optional<unsigned> device_index);

  NetlinkSocket socket_;
};

}  // namespace rdmadoctor
