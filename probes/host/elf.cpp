#include "probes/host/elf.hpp"

#include <link.h>

#include <cstring>

namespace rdmadoctor {
namespace {

constexpr std::size_t most_entries = 1024;
constexpr std::size_t longest_name = 256;

template <class T>
std::vector<T> read_array(const FileTree& files, const std::string& path, std::uint64_t offset,
                          std::size_t count) {
  const auto bytes =
      files.read_at(path, offset, std::min(count, most_entries) * sizeof(T)).value_or({});
  std::vector<T> items(bytes.size() / sizeof(T));
  if (!items.empty()) {
    std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
  }
  return items;
}

std::optional<ElfW(Ehdr)> read_header(const FileTree& files, const std::string& path) {
  const auto headers = read_array<ElfW(Ehdr)>(files, path, 0, 1);
  if (headers.empty() || std::memcmp(headers[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      headers[0].e_ident[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32)) {
    return std::nullopt;
  }
  return headers[0];
}

}  // namespace

bool is_native_elf(const FileTree& files, const std::string& path) {
  return read_header(files, path).has_value();
}

Fact<Strings> needed_libraries(const FileTree& files, const std::string& path) {
  const auto header = read_header(files, path);
  const auto segments = header
                            ? read_array<ElfW(Phdr)>(files, path, header->e_phoff, header->e_phnum)
                            : std::vector<ElfW(Phdr)>();
  const auto* dynamic =
      find_where(segments, [](const auto& it) { return it.p_type == PT_DYNAMIC; });
  if (dynamic == nullptr) {
    return Fact<Strings>::unreadable(EBADMSG);
  }
  const auto entries =
      read_array<ElfW(Dyn)>(files, path, dynamic->p_offset, dynamic->p_filesz / sizeof(ElfW(Dyn)));
  const auto* names = find_where(entries, [](const auto& it) { return it.d_tag == DT_STRTAB; });
  const auto* holder = find_where(segments, [&](const auto& it) {
    return names != nullptr && it.p_type == PT_LOAD && names->d_un.d_ptr - it.p_vaddr < it.p_filesz;
  });
  if (names == nullptr || holder == nullptr) {
    return Fact<Strings>::unreadable(EBADMSG);
  }
  const auto table = names->d_un.d_ptr - holder->p_vaddr + holder->p_offset;
  Strings needed;
  for (const auto& entry : entries) {
    if (entry.d_tag == DT_NEEDED) {
      const auto text = files.read_at(path, table + entry.d_un.d_val, longest_name).value_or({});
      needed.push_back(text.substr(0, text.find('\0')));
    }
  }
  return needed;
}

}  // namespace rdmadoctor
