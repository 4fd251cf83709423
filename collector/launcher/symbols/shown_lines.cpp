#include "collector/launcher/symbols/shown_lines.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "collector/format/user_code.h"

namespace gprof::launcher {
namespace {

struct UserLine {
  const std::string* file = nullptr;
  std::uint32_t line = 0;
  std::uint64_t built = 0;
};

// What is known of a stack, from its outermost frame to one of them.
struct StackSoFar {
  UserLine innermost;
  UserLine before;                       // stands, if that one turns out to be a kernel's stub
  const Symbol* last = nullptr;          // if `innermost` is of the very last function
  const std::string* unlined = nullptr;  // these two are binaries
  const std::string* changed = nullptr;
  bool is_in_archive = false;

  void enter(const std::string& path, const NamedBinary& binary, const Symbol& symbol) {
    const Symbol* caller = std::exchange(last, nullptr);
    if (caller != nullptr && format::is_launch_stub(symbol.function) &&
        format::is_stub_of(symbol.bare_name, caller->bare_name)) {
      innermost = before;
    }
    is_in_archive = is_in_archive || format::is_linked_archive(symbol.file);
    if (is_in_archive || !format::is_users_function(path, symbol.file, symbol.function)) return;
    if (symbol.file.empty()) unlined = &path;
    if (symbol.line == 0) return;
    before = std::exchange(innermost, {&symbol.file, symbol.line, binary.file.modified});
    last = &symbol;
  }
};

}  // namespace

void ShownLines::add(const RecordedStacks& part, const NamedBinaries& binaries) {
  std::map<format::StringId, bool> users_files;
  std::vector<StackSoFar> stacks;
  for (const auto& [frame, ends_a_stack] : part.frames) {
    const auto caller = part.positions.find(frame.caller);
    const bool has_caller = caller != part.positions.end() && caller->second < stacks.size();
    StackSoFar stack = has_caller ? stacks[caller->second] : StackSoFar{};
    const std::string& path = part.text(frame.file);
    const auto [is_users, is_new] = users_files.try_emplace(frame.file);
    if (is_new) is_users->second = format::is_users_file(path);

    const std::span<const Symbol> symbols = symbols_of(frame, part, binaries);
    if (frame.kind == format::FrameKind::kPython) {
      if (!symbols.empty()) stack = {.innermost = {&symbols.back().file, symbols.back().line}};
      if (is_users->second) stack = {.innermost = {&path, frame.line}};
    } else if (frame.kind == format::FrameKind::kNative && is_users->second) {
      const NamedBinary& binary = binaries.at(path);
      for (const Symbol& symbol : symbols) stack.enter(path, binary, symbol);
      if (symbols.empty() && !stack.is_in_archive)
        (is_what_ran(binary, path, part) ? stack.unlined : stack.changed) = &path;
    }
    stacks.push_back(stack);
    if (!ends_a_stack) continue;
    if (const auto [file, line, built] = stack.innermost; line != 0) {
      File& shown = files.try_emplace(*file, File{.built = built}).first->second;
      shown.lines.insert(line);
      shown.built = std::min(shown.built, built);
    } else if (stack.changed != nullptr) {
      changed = *stack.changed;
    } else if (stack.unlined != nullptr) {
      without_lines = *stack.unlined;
    }
  }
}

}  // namespace gprof::launcher
