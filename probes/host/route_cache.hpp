#pragma once

#include <netlink/addr.h>
#include <netlink/cache.h>

#include <memory>

#include "probes/base/ip.hpp"

namespace rdmadoctor {

// Owns a libnl-route cache of Objects, loaded by `fill`, which returns libnl's status.
template <class Object>
class RouteCache {
 public:
  template <class Fill>
  explicit RouteCache(Fill fill) {
    nl_cache* cache = nullptr;
    if (fill(&cache) >= 0) {
      cache_.reset(cache);
    }
  }

  explicit operator bool() const { return cache_ != nullptr; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (nl_object* object = cache_ ? nl_cache_get_first(cache_.get()) : nullptr; object != nullptr;
         object = nl_cache_get_next(object)) {
      visit(reinterpret_cast<Object*>(object));
    }
  }

 private:
  std::unique_ptr<nl_cache, void (*)(nl_cache*)> cache_{nullptr, nl_cache_free};
};

inline std::optional<Ip> ip_from_bytes(const void* bytes, std::size_t length) {
  if (length == 4) {
    return Ip::from_v4(bytes);
  }
  return length == 16 ? std::optional(Ip::from_v6(bytes)) : std::nullopt;
}

inline std::optional<Ip> ip_from(const nl_addr* address) {
  return address == nullptr
             ? std::nullopt
             : ip_from_bytes(nl_addr_get_binary_addr(address), nl_addr_get_len(address));
}

}  // namespace rdmadoctor
