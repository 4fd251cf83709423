#include "gui/timeline/event_colours.h"

#include "gui/widgets/stack_colours.h"

namespace gprof::gui {
namespace {

QColor op_colour(const Document& document, EventRef event, const Theme& theme) {
  if (const auto kernel = document.kernel_of(event)) {
    return theme.kernel(document.kernel_ranks[*kernel]);
  }
  const analyzer::GpuOp& op = document.trace.ops[event.row];
  const bool to_host = document.trace.transfers[op.detail].kind == format::CopyKind::kDtoH;
  return transfer_colour(op.kind, to_host, theme);
}

QColor range_colour(const analyzer::Range& range, const Theme& theme) {
  constexpr Index kHueStep = 67;  // far from its neighbours, and from a divisor of 360
  const QColor own = range.colour != 0
                         ? QColor(range.colour)
                         : QColor::fromHsv(static_cast<int>(range.text * kHueStep % 360), 130, 200);
  return blend(theme.base, own, 0.5);
}

QColor stretch_colour(const Document& document, Index row, const Theme& theme) {
  using analyzer::StackRole;
  const analyzer::Stretch& stretch = document.stretches.all[row];
  if (stretch.kind == analyzer::StretchKind::kStep) {
    const auto kind = document.analysis.steps.loops[stretch.subject].steps[stretch.detail].kind;
    if (kind == analyzer::StepKind::kSlow)
      return blend(theme.base, theme.of(Severity::kWarning), 0.6);
    if (kind == analyzer::StepKind::kWarmUp) return theme.grey(0.1);
    return blend(theme.base, theme.pick(0x5b7290, 0x93a9c6), row % 2 == 0 ? 0.3 : 0.4);
  }
  const bool waits = stretch.kind == analyzer::StretchKind::kSample &&
                     stretch.detail > static_cast<Index>(format::HostState::kRunning);
  if (waits || stretch.kind == analyzer::StretchKind::kIdle) {
    return stack_colour(StackRole::kCause, stretch.detail, theme);
  }
  if (stretch.subject == analyzer::kNone) return stack_colour(StackRole::kLibrary, 0, theme);
  return frame_colour(document.trace.frames[stretch.subject], theme);
}

}  // namespace

QColor transfer_colour(analyzer::OpKind kind, bool to_host, const Theme& theme) {
  if (kind == analyzer::OpKind::kMemset) return theme.pick(0xb9c98a, 0x66733f);
  return to_host ? theme.pick(0x8fd0bd, 0x2f7565) : theme.pick(0x97cf95, 0x3d7a45);
}

QColor frame_colour(const analyzer::Frame& frame, const Theme& theme) {
  const QColor colour = stack_colour(analyzer::role_of(frame), frame.function + frame.line, theme);
  return frame.is_users ? blend(colour, theme.base, 0.55) : colour;
}

QColor faded(const QColor& colour, const Theme& theme) {
  return blend(colour, theme.grey(0.08), 0.85);
}

QColor colour_of(const Document& document, EventRef event, const Theme& theme) {
  switch (event.kind) {
    case TrackKind::kStream:
      return op_colour(document, event, theme);
    case TrackKind::kRanges:
      return range_colour(document.trace.ranges[event.row], theme);
    case TrackKind::kCalls:
      return document.trace.calls[event.row].result != 0 ? theme.pick(0xe59a9a, 0x9c4444)
                                                         : theme.pick(0xadbdd3, 0x4d5d76);
    case TrackKind::kStretches:
      return stretch_colour(document, event.row, theme);
    case TrackKind::kOverheads:
      return theme.pick(0xd0c4ad, 0x6b6250);
    case TrackKind::kUnifiedMemory:
      return theme.pick(0xd9b3d4, 0x7d5278);
    case TrackKind::kPauses:
      break;
  }
  return pause_colour(theme);
}

void prefetch_colour(const Document& document, EventRef event) {
  const analyzer::Trace& trace = document.trace;
  if (event.kind == TrackKind::kStream) __builtin_prefetch(&trace.ops[event.row].detail);
  if (event.kind == TrackKind::kCalls) __builtin_prefetch(&trace.calls[event.row].result);
  if (event.kind == TrackKind::kRanges) __builtin_prefetch(&trace.ranges[event.row].text);
  if (event.kind == TrackKind::kStretches) __builtin_prefetch(&document.stretches.all[event.row]);
}

QColor pause_colour(const Theme& theme) {
  return blend(theme.base, theme.text, 0.3);
}

}  // namespace gprof::gui
