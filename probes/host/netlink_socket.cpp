#include "probes/host/netlink_socket.hpp"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t receive_buffer = 32768;  // the most that the kernel puts in one datagram

template <class Visit>
void for_each_attribute(std::string_view bytes, Visit visit) {
  int left = static_cast<int>(bytes.size());
  for (const auto* attribute = reinterpret_cast<const nlattr*>(bytes.data());
       nla_ok(attribute, left) != 0; attribute = nla_next(attribute, &left)) {
    visit(nla_type(attribute), std::string_view(static_cast<const char*>(nla_data(attribute)),
                                                static_cast<std::size_t>(nla_len(attribute))));
  }
}

// Returns the errno in an NLMSG_ERROR or NLMSG_DONE message, which is 0 for success.
int closing_error(nlmsghdr* header) {
  int error = 0;
  if (nlmsg_datalen(header) >= static_cast<int>(sizeof error)) {
    std::memcpy(&error, nlmsg_data(header), sizeof error);
  }
  return -error;
}

}  // namespace

std::optional<std::string_view> Attributes::find(int type) const {
  std::optional<std::string_view> found;
  for_each_attribute(bytes_, [&](int each, std::string_view payload) {
    if (each == type) {
      found = payload;
    }
  });
  return found;
}

std::optional<std::string> Attributes::text(int type) const {
  const auto payload = find(type);
  if (!payload) {
    return std::nullopt;
  }
  return std::string(payload->substr(0, payload->find('\0')));
}

std::vector<Attributes> Attributes::entries(int type) const {
  std::vector<Attributes> list;
  for_each_attribute(find(type).value_or(""),
                     [&](int /*type*/, std::string_view entry) { list.emplace_back(entry); });
  return list;
}

Result<nl_sock*> NetlinkSocket::get() {
  if (!socket_) {
    announce_step("opening a netlink socket");
    std::shared_ptr<nl_sock> opened(require("nl_socket_alloc", nl_socket_alloc()), nl_socket_free);
    errno = 0;
    if (nl_connect(opened.get(), protocol_) < 0) {
      return failed("netlink socket", errno != 0 ? errno : EIO);
    }
    nl_socket_set_msg_buf_size(opened.get(), receive_buffer);
    socket_ = std::move(opened);
  }
  return socket_.get();
}

Result<Strings> NetlinkSocket::request(const char* name, int type, int flags, const Fill& fill) {
  const auto socket = get();
  if (!socket) {
    return tl::make_unexpected(socket.error());
  }
  announce_step(name);
  const std::unique_ptr<nl_msg, void (*)(nl_msg*)> message(
      require("nlmsg_alloc", nlmsg_alloc_simple(type, flags)), nlmsg_free);
  fill(message.get());
  if (nl_send_auto(*socket, message.get()) < 0) {
    return failed(name, errno);
  }
  Strings replies;
  while (true) {
    sockaddr_nl sender{};
    unsigned char* bytes = nullptr;
    int left = nl_recv(*socket, &sender, &bytes, nullptr);
    if (left <= 0) {
      return failed(name, left == 0 ? EIO : errno);
    }
    const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
    for (auto* header = reinterpret_cast<nlmsghdr*>(bytes); nlmsg_ok(header, left) != 0;
         header = nlmsg_next(header, &left)) {
      if (header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE) {
        const int error = closing_error(header);
        return error > 0 ? failed(name, error) : Result<Strings>(std::move(replies));
      }
      replies.emplace_back(static_cast<const char*>(nlmsg_data(header)), nlmsg_datalen(header));
    }
  }
}

}  // namespace rdmadoctor
