#include "analyzer/stats/steps/sequences.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "analyzer/model/large_tables.h"
#include "analyzer/model/numbering.h"
#include "analyzer/stats/steps/hints.h"
#include "collector/loops/outline.h"

namespace gprof::analyzer {
namespace {

// Numbers the forms and names that one sequence has.
class FormNumbers {
 public:
  FormNumbers(const Trace& trace, loops::Sequence& sequence)
      : trace_(trace), sequence_(sequence), of_config_(trace.configs.size(), kNone) {
    of_transfer_.fill(kNone);
  }

  std::uint32_t of(const GpuOp& op) {
    if (op.kind == OpKind::kKernel) {
      Index& form = of_config_[op.detail];
      return form != kNone ? form : form = of_config(trace_.configs[op.detail], op.stream);
    }
    using format::CopyKind;
    using loops::Role;
    const CopyKind kind = trace_.transfers[op.detail].kind;
    const Role role = op.kind != OpKind::kCopy  ? Role::kOtherTransfer
                      : kind == CopyKind::kHtoD ? Role::kUpload
                      : kind == CopyKind::kDtoH ? Role::kDownload
                                                : Role::kOtherTransfer;
    Index& form = of_transfer_[op.kind == OpKind::kMemset ? 0 : static_cast<std::size_t>(role)];
    return form != kNone ? form : form = add({sequence_.names++, 0, role});
  }

 private:
  Index add(const loops::Form& form) {
    sequence_.forms.push_back(form);
    return static_cast<Index>(sequence_.forms.size() - 1);
  }

  Index of_config(const LaunchConfig& config, Index stream) {
    const std::uint64_t code =
        config.launch.code != 0 ? config.launch.code : config.launch.registers_per_thread;
    Index& form = of_shape_.try_emplace({config.shape, code}, kNone).first->second;
    if (form != kNone) return form;
    const Shape& shape = trace_.shapes[config.shape];
    const auto [kernel, is_new] = kernels_.try_emplace(trace_.kernels[shape.kernel].name);
    if (is_new) {
      kernel->second = {.name = sequence_.names++,
                        .role = loops::role_of_kernel(trace_.kernels[shape.kernel].name)};
    }
    loops::Form added = kernel->second;
    added.build = loops::build_of(code, shape.block);
    added.stream = stream;
    return form = add(added);
  }

  const Trace& trace_;
  loops::Sequence& sequence_;
  std::vector<Index> of_config_;
  std::array<Index, 5> of_transfer_{};  // memsets, and then copies by their role
  std::map<std::pair<Index, std::uint64_t>, Index> of_shape_;  // with its code
  // By name: each configuration of an autotuned kernel has other code, and so is another Kernel.
  std::map<std::string_view, loops::Form> kernels_;
};

}  // namespace

std::vector<OpSequence> op_sequences(const Trace& trace) {
  std::vector<OpSequence> sequences;
  std::map<std::pair<Index, Index>, Index> positions;
  std::vector<Index> of_stream;
  for (const Stream& stream : trace.streams) {
    const Context& context = trace.contexts[stream.context];
    const auto [entry, is_new] =
        positions.try_emplace({context.gpu, context.process}, sequences.size());
    if (is_new) sequences.push_back({context.gpu, context.process});
    of_stream.push_back(entry->second);
  }
  // Streams overtake each other, but the host launches in the same order each time. Work whose call
  // is unknown stays behind what started before it.
  std::vector<std::vector<std::uint64_t>> keys(sequences.size());  // the call, and the op
  if (keys.size() == 1) make_room(keys.front(), trace.ops.size());
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (!op.span.valid()) continue;
    std::vector<std::uint64_t>& own = keys[of_stream[op.stream]];
    const Index call = op.call != kNone ? op.call : own.empty() ? 0 : first_of(own.back());
    own.push_back(pair_key(call, row));
  }
  for (std::size_t nth = 0; nth < keys.size(); ++nth) {
    sort_nearly_sorted(keys[nth], std::identity());
    std::vector<Index>& ops = sequences[nth].ops;
    make_room(ops, keys[nth].size());
    for (const std::uint64_t key : keys[nth]) ops.push_back(second_of(key));
  }
  std::erase_if(sequences, [](const OpSequence& one) { return one.ops.empty(); });
  return sequences;
}

loops::Sequence launch_sequence(const Trace& trace, const std::vector<Index>& ops) {
  loops::Sequence sequence;
  make_room(sequence.launches, ops.size());
  FormNumbers forms(trace, sequence);
  const std::vector<bool> is_autotuning = autotuning_frames(trace);
  auto sync = trace.syncs.begin();
  Index last_call = kNone;
  for (const Index position : ops) {
    const GpuOp& op = trace.ops[position];
    const Index frame = trace.stack_of(op);
    loops::Launch launch{.start = op.span.start,
                         .duration = static_cast<float>(op.instrumented ? 0 : op.span.duration()),
                         .form = forms.of(op),
                         .continues_graph = op.call != kNone && op.call == last_call,
                         .is_trial = frame != kNone && is_autotuning[frame]};
    for (; op.call != kNone && sync != trace.syncs.end() && sync->call < op.call; ++sync)
      launch.follows_wait =
          launch.follows_wait || sync->kind != format::SyncKind::kStreamWaitsForEvent;
    last_call = op.call;
    sequence.launches.push_back(launch);
  }
  return sequence;
}

}  // namespace gprof::analyzer
