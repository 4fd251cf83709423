#include "collector/inject/stacks/loaded_binary.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>

#include "collector/format/user_code.h"
#include "collector/inject/stacks/brief_lock.h"

namespace gprof::inject {
namespace {

// glibc's dl_find_object, which the headers before 2.35 lack.
struct FoundObject {
  std::uint64_t flags;
  Address start;
  Address end;
  const link_map* map;
  Address unwind_index;
  std::array<std::uint64_t, 7> reserved;
};

// It takes no lock at all. Looked up while we are being loaded, when the loader's lock is ours.
const auto find_object = [] {
  void* found = ::dlsym(RTLD_DEFAULT, "_dl_find_object");
  if (found == nullptr) ::dlerror();
  return reinterpret_cast<int (*)(Address, FoundObject*)>(found);
}();

LoadedBinary binary_of(const dl_phdr_info& info) {
  LoadedBinary binary{.bias = info.dlpi_addr, .name = info.dlpi_name};
  for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const Address address = binary.bias + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_offset == 0) binary.start = address;
    if (segment.p_type == PT_GNU_EH_FRAME) binary.unwind_index = address;
    if (segment.p_type == PT_DYNAMIC) binary.dynamic = address;
  }
  return binary;
}

// A child that is forked during dl_iterate_phdr() inherits the loader's lock, and hangs at its
// first dlopen() or exception. So a fork waits for us.
constinit BriefLock listing_lock;
constinit thread_local bool has_lock_for_fork = false;

void before_fork() {
  has_lock_for_fork = listing_lock.try_lock_for(std::chrono::milliseconds(100));
}

void after_fork_in_parent() {
  if (has_lock_for_fork) listing_lock.unlock();
}

// Until `visit` returns true.
template <class Visit>
void for_each_loaded(Visit visit) {
  [[maybe_unused]] static const int once =
      ::pthread_atfork(before_fork, after_fork_in_parent, [] { listing_lock.unlock(); });
  const std::lock_guard lock(listing_lock);
  ::dl_iterate_phdr([](dl_phdr_info* info, std::size_t,
                       void* data) -> int { return (*static_cast<Visit*>(data))(*info); },
                    &visit);
}

std::string file_mapped_at(Address address) {
  const std::unique_ptr<FILE, int (*)(FILE*)> maps(std::fopen("/proc/self/maps", "re"),
                                                   std::fclose);
  std::array<char, 8192> line{};
  while (maps && std::fgets(line.data(), line.size(), maps.get()) != nullptr) {
    const char* dash = std::strchr(line.data(), '-');
    if (dash == nullptr || std::strtoull(dash + 1, nullptr, 16) <= address) continue;
    const char* path = std::strchr(dash, '/');
    return path != nullptr ? std::string(path, std::strcspn(path, "\n")) : "";
  }
  return {};
}

}  // namespace

std::optional<LoadedBinary> binary_at(Address address) {
  if (find_object != nullptr) {
    FoundObject found;
    if (find_object(address, &found) != 0) return std::nullopt;
    return LoadedBinary{found.start, found.map->l_addr, found.unwind_index,
                        reinterpret_cast<Address>(found.map->l_ld), found.map->l_name};
  }
  std::optional<LoadedBinary> holder;
  for_each_loaded([&](const dl_phdr_info& info) {
    for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
      const Address offset = address - info.dlpi_addr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && offset < segment.p_memsz) holder = binary_of(info);
    }
    return holder.has_value();
  });
  return holder;
}

std::vector<LoadedBinary> loaded_binaries(bool (*is_wanted)(const LoadedBinary&)) {
  std::vector<LoadedBinary> all;
  for_each_loaded([&](const dl_phdr_info& info) {
    // glibc finds one only once it is relocated.
    const LoadedBinary binary = binary_of(info);
    if ((find_object == nullptr || binary_at(binary.dynamic)) && is_wanted(binary))
      all.push_back(binary);
    return false;
  });
  return all;
}

std::string path_of(const LoadedBinary& binary) {
  std::error_code error;
  std::string path;
  if (binary.name[0] == '/' && !format::is_users_file(binary.name))
    path = std::filesystem::canonical(binary.name, error);
  // The program may have changed folder since it opened a relative name. And once a build has
  // replaced the file, this ends in " (deleted)", so that the new one's symbols are not read.
  if (path.empty()) path = file_mapped_at(binary.start);
  return path.empty() ? binary.name : path;
}

}  // namespace gprof::inject
