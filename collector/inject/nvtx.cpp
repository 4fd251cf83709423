// Takes the program's NVTX calls directly, so that they work before CUDA starts and without it.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

#include <bit>
#include <map>
#include <memory>
#include <span>

#include "collector/format/redaction.h"
#include "collector/inject/program_state.h"
#include "collector/inject/session.h"

namespace gprof::inject {
namespace {

using format::MarkerKind;
using Attributes = nvtxEventAttributes_t;

// A range's id carries what its end must know, since that may come on any thread.
constexpr std::uint64_t kRecorded = 1;
constexpr std::uint64_t kCaptures = 2;
constexpr std::uint64_t kIdStep = 4;
constexpr int kFirstBitOfWindow = 48;
std::atomic<std::uint64_t> next_range_id = kIdStep;

// Under --mode watch, a range's end is recorded only in the window that has its start.
std::uint64_t window_bits(Session& session) {
  return session.settings().watches()
             ? std::uint64_t{session.capture().epoch()} << kFirstBitOfWindow
             : 0;
}

std::string to_utf8(const wchar_t* text) {
  std::string bytes;
  for (; text != nullptr && *text != 0; ++text) {
    auto point = static_cast<std::uint32_t>(std::char_traits<wchar_t>::to_int_type(*text));
    if (point > 0x10ffff) point = 0xfffd;
    const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    bytes += static_cast<char>((trailing == 0 ? 0 : 0xff80 >> trailing) | point >> (6 * trailing));
    for (int i = trailing - 1; i >= 0; --i)
      bytes += static_cast<char>(0x80 | (point >> 6 * i & 63));
  }
  return bytes;
}

std::string_view to_utf8(const char* text) {
  return text != nullptr ? text : "";
}

// Handles for domains and registered strings point at their text, which is kept for good.
template <class Handle>
std::string_view text_of(Handle handle) {
  return handle != nullptr ? *reinterpret_cast<const std::string*>(handle) : std::string_view();
}

template <class Handle, class Char>
Handle make_handle(const Char* text) {
  Handle handle = nullptr;
  guarded([&] { handle = reinterpret_cast<Handle>(new std::string(to_utf8(text))); });
  return handle;
}

std::pair<format::NumberKind, std::uint64_t> payload_of(const Attributes& attributes) {
  using enum format::NumberKind;
  const auto& payload = attributes.payload;
  switch (attributes.payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
      return {kUnsigned, payload.ullValue};
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
      return {kUnsigned, payload.uiValue};
    case NVTX_PAYLOAD_TYPE_INT64:
      return {kSigned, payload.llValue};
    case NVTX_PAYLOAD_TYPE_INT32:
      return {kSigned, std::int64_t{payload.iValue}};
    case NVTX_PAYLOAD_TYPE_DOUBLE:
      return {kDouble, std::bit_cast<std::uint64_t>(payload.dValue)};
    case NVTX_PAYLOAD_TYPE_FLOAT:
      return {kFloat, std::bit_cast<std::uint32_t>(payload.fValue)};
    default:
      return {kNone, 0};
  }
}

// One NVTX call, whichever of its many spellings the program used.
class Event {
 public:
  Event(nvtxDomainHandle_t domain, const char* text)
      : domain_(text_of(domain)), text_(to_utf8(text)) {}
  Event(nvtxDomainHandle_t domain, const wchar_t* text)
      : domain_(text_of(domain)), converted_(to_utf8(text)), text_(converted_) {}
  Event(nvtxDomainHandle_t domain, const Attributes* attributes) : domain_(text_of(domain)) {
    if (attributes == nullptr) return;
    category_ = attributes->category;
    payload_ = payload_of(*attributes);
    if (attributes->payloadType == nvtx::kPayloadsInEvent && attributes->reserved0 > 0) {
      extended_ = std::bit_cast<const nvtx::Payload*>(attributes->payload.ullValue);
    }
    if (attributes->colorType == NVTX_COLOR_ARGB) colour_ = attributes->color;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) {
      text_ = to_utf8(attributes->message.ascii);
    } else if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE) {
      converted_ = to_utf8(attributes->message.unicode);
      text_ = converted_;
    } else if (attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED) {
      text_ = text_of(attributes->message.registered);
      is_registered_ = true;
    }
  }

  void set_category(std::uint32_t category) { category_ = category; }

  [[nodiscard]] std::string_view domain() const { return domain_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool has_registered_text() const { return is_registered_; }
  // The first of its payloads that have a schema, or null.
  [[nodiscard]] const nvtx::Payload* extended_payload() const { return extended_; }

  [[nodiscard]] bool is_named(std::string_view wanted) const {
    if (wanted.empty() || !wanted.starts_with(text_)) return false;
    const std::string_view rest = wanted.substr(text_.size());
    return rest.empty() || (rest.front() == '@' && rest.substr(1) == domain_);
  }

  void record(Session& session, MarkerKind kind, std::uint64_t range = 0) const {
    Recorder& recorder = session.recorder();
    // A category's name holds for all later windows.
    const bool lasts = kind == MarkerKind::kNameCategory && session.settings().watches();
    const auto intern = [&](std::string_view text) {
      return text.empty() ? 0 : lasts ? recorder.intern_label(text) : recorder.intern_passing(text);
    };
    const format::MarkerRecord marker{.time = now(),
                                      .range = range,
                                      .kind = kind,
                                      .thread = thread_id(),
                                      .text = intern(text_),
                                      .domain = intern(domain_),
                                      .colour = colour_,
                                      .category = category_,
                                      .payload = payload_.second,
                                      .payload_kind = payload_.first};
    if (lasts) return recorder.store_category(marker);
    recorder.add(marker);
  }

 private:
  std::string_view domain_;
  std::string converted_;
  std::string_view text_;
  bool is_registered_ = false;
  std::uint32_t colour_ = 0;
  std::uint32_t category_ = 0;
  std::pair<format::NumberKind, std::uint64_t> payload_{};
  const nvtx::Payload* extended_ = nullptr;
};

struct PushedRange {
  std::uint64_t flags = 0;
  std::string_view nccl_function;  // NCCL registers its names, so they last
};

// This thread's. A thread_local would be destroyed too early for the
// main thread, whose static destructors may still use NVTX.
std::vector<PushedRange>& pushed_ranges(std::string_view domain) {
  using Stacks = std::map<std::string_view, std::vector<PushedRange>>;
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    ::pthread_key_create(&created, [](void* stacks) { delete static_cast<Stacks*>(stacks); });
    return created;
  }();
  auto* stacks = static_cast<Stacks*>(::pthread_getspecific(key));
  if (stacks == nullptr) {
    stacks = new Stacks;
    ::pthread_setspecific(key, stacks);
  }
  return (*stacks)[domain];
}

template <class Work>
void in_session(const Work& work) {
  guarded([&] {
    if (Session* session = Session::get()) work(*session);
  });
}

std::uint64_t open_range(Session& session, const Event& event, MarkerKind kind, std::uint64_t id) {
  if (event.is_named(session.settings().nvtx_capture)) {
    session.capture().capture_range_entered();
    id |= kCaptures;
  }
  if (session.capture().on()) {
    id |= kRecorded | window_bits(session);
    event.record(session, kind, kind == MarkerKind::kStart ? id : 0);
  }
  return id;
}

void close_range(Session& session, nvtxDomainHandle_t domain, MarkerKind kind, std::uint64_t id) {
  if ((id & kRecorded) != 0 &&
      id >> kFirstBitOfWindow == window_bits(session) >> kFirstBitOfWindow) {
    Event(domain, "").record(session, kind, kind == MarkerKind::kEnd ? id : 0);
  }
  if ((id & kCaptures) != 0) session.capture().capture_range_left();
}

template <class Message>
void mark(nvtxDomainHandle_t domain, const Message* message) {
  in_session([&](Session& session) {
    if (session.capture().on()) Event(domain, message).record(session, MarkerKind::kMark);
  });
}

template <class Message>
nvtxRangeId_t start(nvtxDomainHandle_t domain, const Message* message) {
  nvtxRangeId_t id = next_range_id.fetch_add(kIdStep);
  in_session([&](Session& session) {
    id = open_range(session, Event(domain, message), MarkerKind::kStart, id);
  });
  return id;
}

void end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
  in_session([&](Session& session) { close_range(session, domain, MarkerKind::kEnd, id); });
}

void note_nccl_call(Session& session, nvtxDomainHandle_t domain, std::string_view function,
                    const nvtx::Payload& payload) {
  std::optional<format::CollectiveRecord> record = session.nccl().note(domain, function, payload);
  // One that is captured into a graph launches nothing, and would pass for the next that does.
  const bool is_captured = session.program() != nullptr && session.program()->capturing();
  if (!record || is_captured || !session.capture().on()) return;
  record->time = now();
  record->thread = thread_id();
  session.recorder().add(*record);
}

// Push and pop answer as they do with no tool attached.
template <class Message>
int push(nvtxDomainHandle_t domain, const Message* message) {
  in_session([&](Session& session) {
    const Event event(domain, message);
    PushedRange& range = pushed_ranges(event.domain()).emplace_back();
    range.flags = open_range(session, event, MarkerKind::kPush, 0);
    if (event.domain() != NcclCalls::kDomain) return;
    if (event.has_registered_text()) range.nccl_function = event.text();
    if (const nvtx::Payload* payload = event.extended_payload()) {
      note_nccl_call(session, domain, event.text(), *payload);
    }
  });
  return NVTX_NO_PUSH_POP_TRACKING;
}

// Returns the name of the range, if it is NCCL's.
std::string_view pop_range(Session& session, nvtxDomainHandle_t domain) {
  std::vector<PushedRange>& stack = pushed_ranges(text_of(domain));
  PushedRange range;
  if (stack.empty()) {
    // An unmatched pop is shown.
    range.flags = session.capture().on() ? kRecorded | window_bits(session) : 0;
  } else {
    range = stack.back();
    stack.pop_back();
  }
  close_range(session, domain, MarkerKind::kPop, range.flags);
  return range.nccl_function;
}

int pop(nvtxDomainHandle_t domain) {
  in_session([&](Session& session) { pop_range(session, domain); });
  return NVTX_NO_PUSH_POP_TRACKING;
}

// Its name is in the payloads, so it is not recorded, and only keeps the pops in step.
int push_payloads(nvtxDomainHandle_t domain, const nvtx::Payload* /*payloads*/,
                  std::size_t /*count*/) {
  guarded([&] { pushed_ranges(text_of(domain)).emplace_back(); });
  return NVTX_NO_PUSH_POP_TRACKING;
}

// NCCL knows a new communicator only when the call that makes it ends.
int pop_payloads(nvtxDomainHandle_t domain, const nvtx::Payload* payloads, std::size_t count) {
  in_session([&](Session& session) {
    const std::string_view function = pop_range(session, domain);
    if (function.starts_with("ncclComm") && payloads != nullptr && count > 0) {
      note_nccl_call(session, domain, function, *payloads);
    }
  });
  return NVTX_NO_PUSH_POP_TRACKING;
}

// It is not recorded either, which its id says.
nvtxRangeId_t start_payloads(nvtxDomainHandle_t /*domain*/, const nvtx::Payload* /*payloads*/,
                             std::size_t /*count*/) {
  return next_range_id.fetch_add(kIdStep);
}

void end_payloads(nvtxDomainHandle_t domain, nvtxRangeId_t id, const nvtx::Payload* /*payloads*/,
                  std::size_t /*count*/) {
  end(domain, id);
}

std::uint64_t register_schema(nvtxDomainHandle_t domain, const nvtx::Schema* schema) {
  if (schema != nullptr && text_of(domain) == NcclCalls::kDomain) {
    in_session([&](Session& session) { session.nccl().add_schema(domain, *schema); });
  }
  return 0;  // as with no tool
}

template <class Char>
void name_thread(std::uint32_t thread, const Char* name) {
  in_session([&](Session& session) {
    session.recorder().store(format::ThreadName{thread, format::redact_label(to_utf8(name))});
  });
}

template <class Char>
void name_category(nvtxDomainHandle_t domain, std::uint32_t category, const Char* name) {
  in_session([&](Session& session) {
    Event event(domain, name);
    event.set_category(category);
    event.record(session, MarkerKind::kNameCategory);
  });
}

template <class Char>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const Char* text) {
  return make_handle<nvtxStringHandle_t>(text);
}

template <auto Function, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return Function(nullptr, arguments...);
}

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned slot, Function* function) {
    if (slot < size_ && slots_[slot] != nullptr) {
      *slots_[slot] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

  // NVTX has three spellings in a row: with attributes, with a string, with a wide string.
  template <auto WithAttributes, auto WithText, auto WithWideText>
  void set_three(unsigned first) {
    set(first, &in_default_domain<WithAttributes, const Attributes*>);
    set(first + 1, &in_default_domain<WithText, const char*>);
    set(first + 2, &in_default_domain<WithWideText, const wchar_t*>);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

void install(const NvtxExportTableCallbacks& callbacks) {
  FunctionTable core(callbacks, NVTX_CB_MODULE_CORE);
  core.set_three<mark<Attributes>, mark<char>, mark<wchar_t>>(NVTX_CBID_CORE_MarkEx);
  core.set_three<start<Attributes>, start<char>, start<wchar_t>>(NVTX_CBID_CORE_RangeStartEx);
  core.set_three<push<Attributes>, push<char>, push<wchar_t>>(NVTX_CBID_CORE_RangePushEx);
  core.set(NVTX_CBID_CORE_RangeEnd, &in_default_domain<end, nvtxRangeId_t>);
  core.set(NVTX_CBID_CORE_RangePop, &in_default_domain<pop>);
  core.set(NVTX_CBID_CORE_NameCategoryA,
           &in_default_domain<name_category<char>, std::uint32_t, const char*>);
  core.set(NVTX_CBID_CORE_NameCategoryW,
           &in_default_domain<name_category<wchar_t>, std::uint32_t, const wchar_t*>);
  core.set(NVTX_CBID_CORE_NameOsThreadA, &name_thread<char>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, &name_thread<wchar_t>);

  FunctionTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, &mark<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &start<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &end);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainNameCategoryA, &name_category<char>);
  domains.set(NVTX_CBID_CORE2_DomainNameCategoryW, &name_category<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &make_handle<nvtxDomainHandle_t, char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &make_handle<nvtxDomainHandle_t, wchar_t>);
}

void install(const nvtx::Module& module) {
  if (module.id != nvtx::kPayloadModule ||
      module.compatibility >> 8 != nvtx::kPayloadMajorVersion || module.segment_count == 0) {
    return;
  }
  const std::span slots(module.segments->slots, module.segments->slot_count);
  const auto set = [&](nvtx::Slot slot, auto* function) {
    if (slot < slots.size()) slots[slot] = reinterpret_cast<std::intptr_t>(function);
  };
  set(nvtx::kRegisterSchema, &register_schema);
  set(nvtx::kPushPayload, &push_payloads);
  set(nvtx::kPopPayload, &pop_payloads);
  set(nvtx::kStartPayload, &start_payloads);
  set(nvtx::kEndPayload, &end_payloads);
}

}  // namespace
}  // namespace gprof::inject

// Each copy of NVTX in the process calls this, because NVTX_INJECTION64_PATH names the library.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  gprof::inject::install(*callbacks);
  return 1;
}

// Likewise, for each of its extensions. What is not installed here does nothing.
extern "C" int InitializeInjectionNvtxExtension(const gprof::inject::nvtx::Module* module) {
  if (module != nullptr) gprof::inject::install(*module);
  return 1;
}
