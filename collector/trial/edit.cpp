#include "collector/trial/edit.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "collector/cubin/cubin_inspector.h"
#include "collector/cubin/elf_image.h"
#include "collector/format/file.h"
#include "collector/inject/kernel_filter.h"
#include "collector/launcher/system/installation.h"
#include "collector/launcher/system/kernel_name.h"

namespace gprof::trial {
namespace {

using launcher::KernelName;

bool names_gpu(const std::string& flag) {
  return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture") ||
         flag.starts_with("-gencode") || flag.starts_with("--generate-code");
}

// The assembler notes its options in the module, and only they tell sm_90a from sm_90.
std::string architecture_of(std::string_view cubin) {
  const std::string plain = fmt::format("sm_{}", cubin::ElfImage(cubin).architecture());
  return cubin.find("-arch " + plain + 'a') != std::string_view::npos ? plain + 'a' : plain;
}

// Mangled names change with the file's name where they are in an unnamed namespace.
std::string choose_kernel(const Options& options, const std::string& kept,
                          const std::vector<cubin::KernelCode>& kernels) {
  const KernelName old(kept);
  const auto filter = inject::KernelFilter::only(options.kernel);
  using Test = std::function<bool(const std::string&)>;
  const std::vector<Test> by_pattern = {
      [&](const std::string& each) { return KernelName(each).bare == options.kernel; },
      [&](const std::string& each) { return !filter.excludes(each.c_str()); }};
  const std::vector<Test> by_likeness = {
      [&](const std::string& each) { return KernelName(each).whole == old.whole; },
      [&](const std::string& each) { return KernelName(each).bare == old.bare; },
      [](const std::string&) { return true; }};
  std::vector<std::string> found;
  for (const Test& test : options.kernel.empty() ? by_likeness : by_pattern) {
    for (const cubin::KernelCode& each : kernels) {
      if (test(each.name)) found.push_back(each.name);
    }
    if (!found.empty()) break;
  }
  if (found.size() == 1) return found.front();
  if (kernels.empty())
    throw Refusal("the edited file has no kernel; a template must be instantiated in it");
  const bool has_several = !found.empty();
  for (std::size_t i = 0; !has_several && i < kernels.size(); ++i) found.push_back(kernels[i].name);
  for (std::string& name : found) name = KernelName(name).whole;
  throw Refusal(fmt::format("{}. Choose with --kernel among:\n  {}",
                            has_several ? "several kernels could take the place of " + old.bare
                                        : "no kernel matches --kernel",
                            fmt::join(found, "\n  ")));
}

void match_variables(Edit& edit, const store::Capture& kept, const cubin::CubinContents& contents) {
  const cubin::ElfImage elf(edit.cubin);
  for (std::size_t i = 0; i < elf.symbol_count(); ++i) {
    const std::string name(elf.name_of(elf.symbol(i)));
    if (std::ranges::count(contents.variables, name) == 0) continue;
    for (const store::Variable& old : kept.variables) {
      if (old.module != edit.launch.module || KernelName(old.name).whole != KernelName(name).whole)
        continue;
      if (old.contents.bytes == elf.symbol(i).st_size) {
        edit.variables[old.name] = name;
      } else {
        edit.resized_variables.push_back(KernelName(name).whole);
      }
    }
  }
}

void resize(format::Dim3& size, const std::vector<unsigned>& wanted) {
  if (wanted.empty()) return;
  size = {1, 1, 1};
  std::ranges::copy(wanted, size.begin());
}

}  // namespace

std::vector<std::string> compile_command(const Options& options, std::string_view kept_cubin,
                                         const std::string& output) {
  const std::string nvcc = launcher::find_toolkit_program("nvcc");
  if (nvcc.empty()) {
    throw Refusal("nvcc is neither on PATH nor in CUDA_HOME. Without it, give --with a .cubin");
  }
  std::vector<std::string> command = {nvcc, "--cubin", "-lineinfo", "-o", output};
  if (std::ranges::none_of(options.compiler_flags, names_gpu))
    command.push_back("-arch=" + architecture_of(kept_cubin));
  if (!options.with.ends_with(".ptx")) command.insert(command.end(), {"-x", "cu"});
  command.insert(command.end(), options.compiler_flags.begin(), options.compiler_flags.end());
  command.push_back(std::filesystem::absolute(options.with));
  return command;
}

Edit describe_edit(const Options& options, const store::Capture& kept, std::string kept_cubin) {
  Edit edit{std::move(kept_cubin), kept.steps.back().launch};
  if (!options.with.empty()) {
    const format::File file(options.with, O_RDONLY | O_NONBLOCK);
    edit.cubin = file.read_at(0, file.size());
  }
  const std::optional<cubin::CubinContents> contents = cubin::inspect_cubin(edit.cubin);
  if (!contents) throw Refusal(options.with + " is not a cubin for one of the supported GPUs");
  edit.launch.kernel = choose_kernel(options, edit.launch.kernel, contents->kernels);
  resize(edit.launch.key.grid, options.grid);
  resize(edit.launch.key.block, options.block);
  edit.launch.key.dynamic_shared_bytes =
      options.shared_bytes.value_or(edit.launch.key.dynamic_shared_bytes);
  match_variables(edit, kept, *contents);
  return edit;
}

std::string pattern_for(const std::string& kernel) {
  std::string pattern = "^";
  for (const char letter : kernel)
    pattern += letter == '$' || letter == '.' ? std::string{'\\', letter} : std::string{letter};
  return pattern + '$';
}

}  // namespace gprof::trial
