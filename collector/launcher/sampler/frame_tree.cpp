#include "collector/launcher/sampler/frame_tree.h"

#include <cstring>
#include <string_view>

namespace gprof::launcher {
namespace {

constexpr std::size_t kMostSampledFrames = 1 << 20;  // about 100 MB

}  // namespace

std::size_t FrameTree::Hash::operator()(const format::FrameRecord& frame) const {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&frame), sizeof frame});
}

bool FrameTree::Equal::operator()(const format::FrameRecord& one,
                                  const format::FrameRecord& other) const {
  return std::memcmp(&one, &other, sizeof one) == 0;
}

format::StringId FrameTree::intern(const std::string& text) {
  if (text.empty()) return 0;
  if (const auto known = string_ids_.find(text); known != string_ids_.end()) return known->second;
  if (string_ids_.size() >= kMostSampledFrames) return 0;
  new_strings_.texts.push_back(text);
  return string_ids_.emplace(text, string_ids_.size() + 1).first->second;
}

FrameTree::Node FrameTree::add(Node caller, format::FrameRecord frame) {
  frame.id = 0;
  frame.caller = caller;
  if (const auto known = nodes_.find(frame); known != nodes_.end()) return known->second;
  if (frames_.size() > kMostSampledFrames) return caller;
  frames_.push_back(frame);
  return nodes_.emplace(frame, frames_.size() - 1).first->second;
}

std::uint32_t FrameTree::id_of(Node node) {
  if (node != 0 && frames_[node].id == 0) {
    format::FrameRecord frame = frames_[node];
    frame.caller = id_of(frame.caller);
    frame.id = frames_[node].id = ++last_id_;
    new_frames_.push_back(frame);
  }
  return frames_[node].id;
}

void FrameTree::write_new(format::PartWriter& writer) {
  if (!new_strings_.texts.empty()) writer.write(new_strings_);
  new_strings_ = {static_cast<format::StringId>(string_ids_.size() + 1)};
  format::in_chunks(new_frames_, [&](const format::Payload& chunk) { writer.write(chunk); });
  new_frames_.clear();
}

void FrameTree::forget_written() {
  for (format::FrameRecord& frame : frames_) frame.id = 0;
  last_id_ = 0;
  new_strings_ = {1, std::vector<std::string>(string_ids_.size())};
  for (const auto& [text, id] : string_ids_) new_strings_.texts[id - 1] = text;
}

}  // namespace gprof::launcher
