#include "analyzer/load/parts/frame_tree.h"

#include <algorithm>
#include <utility>

#include "analyzer/model/large_tables.h"
#include "collector/format/user_code.h"

namespace gprof::analyzer {
namespace {

// A small file could otherwise ask for billions.
constexpr std::size_t kMostInlinedFrames = 1 << 21;
// Beyond this, each frame takes the place of its caller.
constexpr std::uint32_t kMostNestedFrames = 1024;
constexpr std::uint32_t kMostLibraryFrames = 8;
constexpr std::uint32_t kMostTorchFrames = 2;

}  // namespace

FrameTree::FrameTree(std::span<Part* const> parts, Trace& trace, TextTable& texts)
    : trace_(trace), namer_(parts, trace, texts), stacks_(parts.size()) {
  for (const Part* part : parts) index_symbols(*part);
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const Part& part = *parts[at];
    for (const format::FrameRecord& record : part.frames) {
      Stack own = stack(at, record.caller);
      if (record.kind == format::FrameKind::kNative) {
        push_native(own, part, record);
      } else {
        push_other(own, part, record);
      }
      if (record.id != 0) stacks_[at][record.id] = own;
    }
  }
}

void FrameTree::index_symbols(const Part& part) {
  for (const format::SymbolRecord& symbol : part.symbols) {
    std::span<const format::SymbolRecord>& run =
        symbols_
            .try_emplace({part.text(symbol.binary), symbol.address}, Symbols{&part, {&symbol, 1}})
            .first->second.records;
    if (run.data() + run.size() == &symbol) run = {run.data(), run.size() + 1};
  }
}

FrameTree::Symbols FrameTree::symbols_at(Index binary, std::uint64_t address) {
  const auto known = symbols_.find({binary, address});
  if (known == symbols_.end()) return {};
  const auto [part, records] = known->second;
  inlined_ += records.size() - 1;
  return {part, inlined_ <= kMostInlinedFrames ? records : records.first(1)};
}

FrameTree::Stack FrameTree::stack(std::size_t part, std::uint32_t id) const {
  const auto found = stacks_[part].find(id);
  return found == stacks_[part].end() ? Stack{} : found->second;
}

void FrameTree::push_native(Stack& stack, const Part& part, const format::FrameRecord& record) {
  const Index file = part.text(record.file);
  if (text(file).ends_with("libc10_cuda.so")) stack.caller = Caller::kPool;
  if (stack.caller == Caller::kUnknown) stack.caller = Caller::kOther;

  if (stack.is_in_archive && namer_.is_users(file)) return;

  const Symbols known = symbols_at(file, record.address);
  for (const format::SymbolRecord& symbol : known.records) {
    const Index source = known.part->text(symbol.file);
    const bool enters_archive = format::is_linked_archive(text(source));
    stack.is_in_archive = stack.is_in_archive || enters_archive;
    push(stack, namer_.native(file, known.part->text(symbol.function), source, symbol.line),
         enters_archive ? source : file);
  }
  if (!known.records.empty()) return;
  const Index function = part.text(record.function);
  // In a program with names, what has none was linked in, as the runtime's own functions are.
  const auto next = symbols_.lower_bound({file, 0});
  const bool has_names = next != symbols_.end() && next->first.first == file;
  if (function == 0 && namer_.is_users(file)) {
    if (has_names) return;
    unnamed_.insert(file);
  }
  push(stack,
       function == 0 ? namer_.unnamed(file, record.address)
                     : namer_.native(file, function, record.line != 0 ? file : 0, record.line),
       file);
}

// A line that torch.compile generated has the model's lines as its symbols.
void FrameTree::push_other(Stack& stack, const Part& part, const format::FrameRecord& record) {
  const Index file = part.text(record.file);
  stack.caller = Caller::kUnknown;
  stack.is_in_archive = false;
  const Symbols known = symbols_at(file, record.line);
  for (const format::SymbolRecord& symbol : known.records) {
    push(stack,
         namer_.other(record.kind, known.part->text(symbol.function), known.part->text(symbol.file),
                      symbol.line),
         0);
  }
  NamedFrame named = namer_.other(record.kind, part.text(record.function), file, record.line);
  if (record.kind == format::FrameKind::kPython && named.role == NamedFrame::Role::kShown) {
    stack.has_left_command = stack.has_left_command || !namer_.may_be_command(file);
    named.frame.is_users = named.frame.is_users || !stack.has_left_command;
  }
  push(stack, named, 0);
}

void FrameTree::push(Stack& stack, const NamedFrame& named, Index binary) {
  const std::string_view last = text(std::exchange(stack.last_symbol, 0));
  if (named.role == NamedFrame::Role::kShown) {
    push_shown(stack, named.frame);
    stack.last_symbol = named.symbol;
  } else if (named.role == NamedFrame::Role::kLibrarys) {
    push_librarys(stack, named.frame, binary);
  } else if (named.role == NamedFrame::Role::kLaunchStub &&
             format::is_stub_of(text(named.symbol), last)) {
    // Debug information has only the bare name of a static kernel, which matches none that ran.
    stack.node = nodes_[stack.node].frame.caller;
  }
}

void FrameTree::push_shown(Stack& stack, Frame frame) {
  using enum format::FrameKind;
  frame.caller = node_at(stack.node).anchor;
  const Node outer = node_at(frame.caller);
  // The dispatcher passes an operator through several layers.
  if ((frame.kind == kOperator || frame.kind == kBackward) && frame.kind == outer.frame.kind &&
      frame.function == outer.frame.function) {
    stack.node = frame.caller;
    return;
  }
  // A line says more than the name of a function that it calls.
  if (frame.kind == kNative && frame.line == 0 && outer.has_line) frame.is_users = false;
  if (outer.depth == kMostNestedFrames) frame.caller = outer.frame.caller;
  stack.node = size_of(nodes_);
  nodes_.push_back({.frame = frame,
                    .anchor = stack.node,
                    .depth = std::min(outer.depth + 1, kMostNestedFrames),
                    .has_line = outer.has_line || (frame.is_users && frame.line != 0)});
}

// Of each library, the function by which it was entered. PyTorch's next ones still say something.
void FrameTree::push_librarys(Stack& stack, Frame frame, Index binary) {
  const Node outer = node_at(stack.node);
  const bool is_torchs = text(frame.function).starts_with("at::") && outer.tail < kMostTorchFrames;
  if (outer.tail == kMostLibraryFrames || (outer.binary == binary && !is_torchs)) return;
  frame.caller = std::exchange(stack.node, size_of(nodes_));
  nodes_.push_back(
      {.frame = frame, .anchor = outer.anchor, .binary = binary, .tail = outer.tail + 1});
}

Index FrameTree::frame(std::size_t part, std::uint32_t id) {
  std::vector<Index> missing;
  Index node = stack(part, id).node;
  for (; node != kNone && nodes_[node].placed == kNone; node = nodes_[node].frame.caller)
    missing.push_back(node);
  Index placed = node == kNone ? kNone : nodes_[node].placed;
  for (; !missing.empty(); missing.pop_back()) {
    Node& next = nodes_[missing.back()];
    const Frame& own = next.frame;
    const auto [entry, is_new] = placed_.try_emplace(
        {placed, own.function, own.file, own.line, own.kind}, size_of(trace_.frames));
    if (is_new) trace_.frames.emplace_back(own).caller = placed;
    placed = next.placed = entry->second;
  }
  return placed;
}

}  // namespace gprof::analyzer
