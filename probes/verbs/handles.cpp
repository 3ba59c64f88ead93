#include "probes/verbs/handles.hpp"

#include "probes/base/text.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {

std::span<ibv_device* const> verbs_devices() {
  static Owned<ibv_device*> list;
  static int count = 0;
  if (!list) {
    list.reset(run_step(Call::ibv_get_device_list, ibv().get_device_list, &count));
  }
  return {list.get(), static_cast<std::size_t>(count)};
}

ibv_device* find_verbs_device(std::string_view name) {
  const auto devices = verbs_devices();
  const auto* found = find_where(devices, [&](const ibv_device* it) { return it->name == name; });
  return found != nullptr ? *found : nullptr;
}

std::shared_ptr<ibv_context> open_device(const std::string& name) {
  ibv_device* device = find_verbs_device(name);
  if (device == nullptr) {
    throw CallFailed(Call::ibv_get_device_list, ENODEV, "the device is not listed");
  }
  static std::weak_ptr<ibv_context> latest;
  auto context = latest.lock();
  if (!context || context->device != device) {
    latest = context =
        Owned<ibv_context>(run_step(Call::ibv_open_device, ibv().open_device, device));
  }
  return context;
}

ibv_port_attr query_port(ibv_context* context, int port) {
  // The exported ibv_query_port fills only the start of the struct, so the rest must be zeroed.
  ibv_port_attr attributes{};
  run_step(Call::ibv_query_port, ibv().query_port, context, static_cast<std::uint8_t>(port),
           reinterpret_cast<_compat_ibv_port_attr*>(&attributes));
  return attributes;
}

ibv_device_attr query_device(ibv_context* context) {
  ibv_device_attr attributes{};
  run_step(Call::ibv_query_device, ibv().query_device, context, &attributes);
  return attributes;
}

Owned<ibv_pd> allocate_pd(ibv_context* context) {
  return Owned<ibv_pd>(run_step(Call::ibv_alloc_pd, ibv().alloc_pd, context));
}

Owned<ibv_mr> register_memory(ibv_pd* pd, std::span<std::byte> memory, unsigned access) {
  announce_step(Call::ibv_reg_mr);
  // Only ibv_reg_mr_iova2 drops the optional access flags that the kernel lacks.
  const unsigned required = access & ~static_cast<unsigned>(IBV_ACCESS_OPTIONAL_RANGE);
  ibv_mr* mr = access != required && ibv().reg_mr_iova2 != nullptr
                   ? ibv().reg_mr_iova2(pd, memory.data(), memory.size(),
                                        reinterpret_cast<std::uintptr_t>(memory.data()), access)
                   : ibv().reg_mr(pd, memory.data(), memory.size(), static_cast<int>(required));
  return Owned<ibv_mr>(require(Call::ibv_reg_mr, mr));
}

}  // namespace rdmadoctor
