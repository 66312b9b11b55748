#include "npu_model/rtl/memory_side.hpp"

#include <algorithm>
#include <utility>

#include "npu_model/core/move_bytes.hpp"

namespace npusim::rtl {

MemorySide::MemorySide(const MoveEngineSetup& setup)
    : memory_(setup.environment.memory),
      stores_(setup.stores()),
      port_bytes_(setup.port_bytes_per_cycle),
      latency_(setup.environment.chip.cycles_in_ns(setup.environment.chip.l2_latency_ns)),
      line_(setup.environment.chip.l2_line_bytes) {}

void MemorySide::take_request(const RequestRun& request, const Move& move) {
  if (request.bytes == 0 || request.address % line_.size() + request.bytes > line_.size()) {
    fail("the RTL asked for {} bytes at {:#x}, which are not part of one line", request.bytes,
         request.address);
  }
  chunk_.push_back(request);
  open_.push_back({.address = DeviceAddress{request.address},
                   .bytes = request.bytes,
                   .moves_bytes = move.moves_bytes,
                   .atomic = move.operation->atomic,
                   .beats = stores_ ? 1 : ceil_div(request.bytes, port_bytes_)});
}

void MemorySide::note_left_port(Cycles at) {
  if (left_port_ == open_.size()) fail("the RTL raised request_leaves_port without a request");
  open_[left_port_++].last_beat = at + latency_ - 1;
}

void MemorySide::take_store_beat(std::span<const std::byte> beat) {
  if (stored_ == open_.size() || stored_bytes_ + std::ssize(beat) > open_[stored_].bytes) {
    fail("the RTL stored more bytes than it had requested");
  }
  const Open& request = open_[stored_];
  std::ranges::copy(beat, line_.begin() + stored_bytes_);
  stored_bytes_ += std::ssize(beat);
  if (stored_bytes_ < request.bytes) return;

  if (request.moves_bytes) {
    write_or_add(memory_.at(request.address, request.bytes), request.address, line_.data(),
                 request.bytes, request.atomic);
  }
  stored_bytes_ = 0;
  ++stored_;
}

void MemorySide::close_chunk() {
  untimed_chunks_.push_back(chunk_.size());
  chunk_.clear();
}

void MemorySide::time_answers(Cycles at) {
  const std::size_t first = std::exchange(timed_, timed_ + untimed_chunks_.front());
  untimed_chunks_.pop_front();
  for (std::size_t index = timed_; index-- > first;) {
    at -= open_[index].beats;
    open_[index].first_beat = at;
  }
}

Cycles MemorySide::next_answer() const {
  if (timed_ == 0 || (stores_ && stored_ == 0)) return never;
  const Open& request = open_.front();
  const Cycles beat = request.first_beat + answered_beats_;
  return answered_beats_ + 1 == request.beats ? std::max(beat, request.last_beat) : beat;
}

void MemorySide::answer(std::span<std::byte> beat) {
  const Open& request = open_.front();
  if (!stores_ && request.moves_bytes) {
    if (answered_beats_ == 0) memory_.read(request.address, line_.data(), request.bytes);
    const std::int64_t offset = answered_beats_ * port_bytes_;
    std::copy_n(&line_[offset], std::min(port_bytes_, request.bytes - offset), beat.begin());
  }
  if (++answered_beats_ < request.beats) return;

  open_.pop_front();
  answered_beats_ = 0;
  --left_port_;
  --timed_;
  if (stores_) --stored_;
}

void MemorySide::reset() {
  chunk_.clear();
  untimed_chunks_.clear();
  open_.clear();
  timed_ = 0;
  left_port_ = 0;
  stored_ = 0;
  answered_beats_ = 0;
  stored_bytes_ = 0;
}

}  // namespace npusim::rtl
