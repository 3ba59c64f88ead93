#include "probes/verbs/api.hpp"

#include <dlfcn.h>
#include <link.h>

#include "probes/system/result.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

// The handle is never closed: providers keep pointers into the library until the process ends.
class Loader {
 public:
  Loader(const std::string& soname, LoadedLibrary& library) : library_(library) {
    announce_step("loading " + soname);
    handle_ = dlopen(soname.c_str(), RTLD_NOW | RTLD_LOCAL);
    link_map* map = nullptr;
    if (handle_ == nullptr) {
      library.error = dlerror();
    } else if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
      library.path = map->l_name;
    }
  }

  template <class Function>
  void find_optional(const char* symbol, Function& function) {
    function = handle_ != nullptr ? reinterpret_cast<Function>(dlsym(handle_, symbol)) : nullptr;
  }

  template <class Function>
  void find(const char* symbol, Function& function) {
    find_optional(symbol, function);
    if (function == nullptr && library_.error.empty()) {
      library_.error = library_.path + " has no " + symbol;
    }
  }

 private:
  LoadedLibrary& library_;
  void* handle_ = nullptr;
};

template <class Api>
const Api& if_loaded(const Api& (*load)()) {
  const Api& api = load();
  if (!api.error.empty()) {
    throw CallFailed("dlopen", ENOENT, api.error);
  }
  return api;
}

}  // namespace

#define FIND_CALL(prefix, name) loader.find(#prefix #name, api.name);

const VerbsApi& load_verbs() {
  static const VerbsApi loaded = [] {
    VerbsApi api;
    Loader loader("libibverbs.so.1", api);
    RDMADOCTOR_VERBS_CALLS(FIND_CALL)
    loader.find_optional("ibv_reg_mr_iova2", api.reg_mr_iova2);
    loader.find_optional("_ibv_query_gid_table", api.query_gid_table);
    return api;
  }();
  return loaded;
}

const CmApi& load_cm() {
  static const CmApi loaded = [] {
    CmApi api;
    Loader loader("librdmacm.so.1", api);
    RDMADOCTOR_CM_CALLS(FIND_CALL)
    return api;
  }();
  return loaded;
}

const VerbsApi& ibv() {
  return if_loaded(load_verbs);
}

const CmApi& cm() {
  return if_loaded(load_cm);
}

std::string load_error_of(const std::string& path) {
  LoadedLibrary library;
  const Loader loader(path, library);
  return library.error;
}

}  // namespace rdmadoctor
