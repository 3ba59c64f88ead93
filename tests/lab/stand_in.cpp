// A library to preload, which makes SoftRoCE devices behave to rdmadoctor as another adapter would.
// It answers RDMA netlink from files, refuses the verbs calls that the adapter's provider refuses,
// and translates the adapter's addresses to those of SoftRoCE. models.py writes /run/model.

#include <arpa/inet.h>
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_netlink.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

struct ModelDevice {
  std::map<std::string, unsigned> limits;
  std::vector<ibv_gid_entry> gids;
  std::map<std::string, ibv_gid> backing_of;  // by LID or GID, and "self"

  [[nodiscard]] unsigned operator[](const char* name) const { return limits.at(name); }
};

const ModelDevice& model_of(const ibv_context* context) {
  static std::map<std::string, ModelDevice> known;
  auto [entry, is_new] = known.try_emplace(context->device->name);
  ModelDevice& model = entry->second;
  std::ifstream file(is_new ? "/run/model/verbs-" + entry->first : "");
  for (std::string word, address; file >> word;) {
    if (word == "gid") {
      ibv_gid_entry& gid = model.gids.emplace_back(ibv_gid_entry{.port_num = 1});
      file >> gid.gid_index >> address >> gid.gid_type >> gid.ndev_ifindex;
      inet_pton(AF_INET6, address.c_str(), gid.gid.raw);
    } else if (word == "reaches") {
      file >> word >> address;
      inet_pton(AF_INET6, address.c_str(), model.backing_of[word].raw);
    } else {
      file >> model.limits[word];
    }
  }
  return model;
}

// The function that the library has under the name for which `Wrapper` was handed out.
template <auto Wrapper>
decltype(Wrapper) real = nullptr;

int (*real_post_send)(ibv_qp*, ibv_send_wr*, ibv_send_wr**) = nullptr;

struct QueuePair {
  unsigned inline_bytes = 0;
  bool signals_all = false;
};
std::map<const ibv_qp*, QueuePair> queue_pairs;

int post_send(ibv_qp* qp, ibv_send_wr* list, ibv_send_wr** bad) {
  const auto known = queue_pairs.find(qp);  // those of rsockets are not
  for (*bad = list; *bad != nullptr && known != queue_pairs.end(); *bad = (*bad)->next) {
    const ibv_send_wr& request = **bad;
    const unsigned length = request.num_sge > 0 ? request.sg_list[0].length : 0;
    const bool signalled =
        (request.send_flags & IBV_SEND_SIGNALED) != 0 || known->second.signals_all;
    if (((request.send_flags & IBV_SEND_INLINE) != 0 && length > known->second.inline_bytes) ||
        (!signalled && model_of(qp->context)["unsignalled"] == 0)) {
      return EINVAL;
    }
  }
  return real_post_send(qp, list, bad);
}

// Returns the provider's errno, or 0.
int check_queue_pair(ibv_context* context, ibv_qp_init_attr& attributes) {
  const ModelDevice& model = model_of(context);
  ibv_qp_cap& cap = attributes.cap;
  if (attributes.qp_type != IBV_QPT_UD && model["rc"] == 0) {
    return EOPNOTSUPP;
  }
  if (cap.max_inline_data > model["inline"] ||
      std::max(cap.max_send_wr, cap.max_recv_wr) > model["depth"] ||
      std::max(cap.max_send_sge, cap.max_recv_sge) > model["sges"]) {
    return EINVAL;
  }
  cap.max_inline_data = std::min(cap.max_inline_data, 400U);  // all that SoftRoCE has
  if (context->ops.post_send != post_send) {
    real_post_send = std::exchange(context->ops.post_send, post_send);
  }
  return 0;
}

ibv_qp* create_qp(ibv_pd* pd, ibv_qp_init_attr* attributes) {
  errno = check_queue_pair(pd->context, *attributes);
  const QueuePair granted{attributes->cap.max_inline_data, attributes->sq_sig_all != 0};
  ibv_qp* qp = errno == 0 ? real<create_qp>(pd, attributes) : nullptr;
  queue_pairs[qp] = granted;
  return qp;
}

int create_qp_by_cm(rdma_cm_id* id, ibv_pd* pd, ibv_qp_init_attr* attributes) {
  errno = check_queue_pair(id->verbs, *attributes);
  const QueuePair granted{attributes->cap.max_inline_data, attributes->sq_sig_all != 0};
  const int status = errno == 0 ? real<create_qp_by_cm>(id, pd, attributes) : -1;
  queue_pairs[id->qp] = granted;
  return status;
}

int destroy_qp(ibv_qp* qp) {
  queue_pairs.erase(qp);
  return real<destroy_qp>(qp);
}

void destroy_qp_by_cm(rdma_cm_id* id) {
  queue_pairs.erase(id->qp);
  real<destroy_qp_by_cm>(id);
}

int query_device(ibv_context* context, ibv_device_attr* attributes) {
  const int status = real<query_device>(context, attributes);
  attributes->max_qp_wr = static_cast<int>(model_of(context)["depth"]);
  attributes->max_qp_rd_atom = attributes->max_qp_init_rd_atom =
      static_cast<int>(model_of(context)["reads"]);
  return status;
}

int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attributes) {
  const int status = real<query_port>(context, port, attributes);
  const ModelDevice& model = model_of(context);
  attributes->link_layer = model["link_layer"];
  attributes->lid = model["lid"];
  attributes->gid_tbl_len = static_cast<int>(model["gid_slots"]);
  attributes->flags = model["needs_grh"] != 0 ? IBV_QPF_GRH_REQUIRED : 0;
  return status;
}

ssize_t query_gid_table(ibv_context* context, ibv_gid_entry* entries, std::size_t room,
                        std::uint32_t /*flags*/, std::size_t /*entry_size*/) {
  const auto& gids = model_of(context).gids;
  return room == 0 || room < gids.size() ? -EINVAL : std::ranges::copy(gids, entries).out - entries;
}

// Returns the errno of the kernel's checks, or 0. An address that is out of reach becomes our own.
int translate(ibv_context* context, ibv_ah_attr& address, bool& reached) {
  const ModelDevice& model = model_of(context);
  const bool by_lid = model["link_layer"] == IBV_LINK_LAYER_INFINIBAND;
  if (address.is_global == 0 && (!by_lid || model["needs_grh"] != 0)) {
    return EINVAL;
  }
  if (address.is_global != 0 &&
      std::ranges::count(model.gids, address.grh.sgid_index, &ibv_gid_entry::gid_index) == 0) {
    return ENODATA;
  }
  std::array<char, INET6_ADDRSTRLEN> gid{};
  inet_ntop(AF_INET6, address.grh.dgid.raw, gid.data(), gid.size());
  const auto target = model.backing_of.find(by_lid ? std::to_string(address.dlid) : gid.data());
  const ibv_gid& own = model.backing_of.at("self");
  reached = target != model.backing_of.end();
  std::vector<ibv_gid_entry> backing(16);
  backing.resize(
      real<query_gid_table>(context, backing.data(), backing.size(), 0, sizeof backing[0]));
  const auto source = std::ranges::find_if(
      backing, [&](auto& it) { return std::ranges::equal(it.gid.raw, own.raw); });
  address = {.grh = {.dgid = reached ? target->second : own,
                     .sgid_index =
                         static_cast<std::uint8_t>(backing.at(source - backing.begin()).gid_index),
                     .hop_limit = 64},
             .is_global = 1,
             .port_num = 1};
  return 0;
}

int modify_qp(ibv_qp* qp, ibv_qp_attr* asked, int mask) {
  constexpr std::uint32_t no_such_qp = 0xfffffe;
  ibv_qp_attr attributes = *asked;
  bool reached = true;
  if (const int error =
          (mask & IBV_QP_AV) != 0 ? translate(qp->context, attributes.ah_attr, reached) : 0) {
    return error;
  }
  if (std::max(attributes.max_rd_atomic, attributes.max_dest_rd_atomic) >
      model_of(qp->context)["reads"]) {
    return EINVAL;
  }
  attributes.dest_qp_num = reached ? attributes.dest_qp_num : no_such_qp;
  return real<modify_qp>(qp, &attributes, mask);
}

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* asked) {
  ibv_ah_attr address = *asked;
  bool reached = true;
  errno = translate(pd->context, address, reached);
  return errno == 0 ? real<create_ah>(pd, &address) : nullptr;
}

template <auto Wrapper>
void wrap(std::string_view wanted, std::string_view name, void*& function) {
  if (wanted == name && function != nullptr) {
    real<Wrapper> = reinterpret_cast<decltype(Wrapper)>(function);
    function = reinterpret_cast<void*>(Wrapper);
  }
}

// The file with the reply to a request, which is named after its command and its device index.
std::string reply_file(const msghdr& message) {
  std::array<std::uint32_t, 6> words{};  // the header, and the first attribute
  std::memcpy(words.data(), message.msg_iov[0].iov_base,
              std::min(sizeof words, message.msg_iov[0].iov_len));
  const bool has_index = words[4] >> 16U == RDMA_NLDEV_ATTR_DEV_INDEX;
  return "/run/model/netlink-" + std::to_string(RDMA_NL_GET_OP(words[1] & 0xffffU)) +
         (has_index ? "-" + std::to_string(words[5]) : "");
}

}  // namespace

// rdmadoctor finds every verbs call by dlsym, while librdmacm links to the real ones.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* dlsym(void* library, const char* name) noexcept {
  static const auto next =
      reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  void* function = next(library, name);
  wrap<create_qp>(name, "ibv_create_qp", function);
  wrap<create_qp_by_cm>(name, "rdma_create_qp", function);
  wrap<destroy_qp>(name, "ibv_destroy_qp", function);
  wrap<destroy_qp_by_cm>(name, "rdma_destroy_qp", function);
  wrap<query_device>(name, "ibv_query_device", function);
  wrap<query_port>(name, "ibv_query_port", function);
  wrap<query_gid_table>(name, "_ibv_query_gid_table", function);
  wrap<modify_qp>(name, "ibv_modify_qp", function);
  wrap<create_ah>(name, "ibv_create_ah", function);
  return function;
}

// Only rdmadoctor's own requests are answered from files: libibverbs must still see SoftRoCE.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  static const auto next =
      reinterpret_cast<decltype(&sendmsg)>(dlvsym(RTLD_NEXT, "sendmsg", "GLIBC_2.2.5"));
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  int protocol = 0;
  sockaddr_nl own{};
  socklen_t length = sizeof protocol;
  getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &length);
  const bool is_ours =
      protocol == NETLINK_RDMA && std::string_view(caller.dli_fname).ends_with("rdmadoctor");
  const std::ifstream file(is_ours ? reply_file(*message) : "");
  if (!file) {
    return next(fd, message, flags);
  }
  const std::string reply = (std::ostringstream() << file.rdbuf()).str();
  length = sizeof own;
  getsockname(fd, reinterpret_cast<sockaddr*>(&own), &length);
  return sendto(fd, reply.data(), reply.size(), 0, reinterpret_cast<sockaddr*>(&own), length);
}
