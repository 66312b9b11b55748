#include "npu_model/control/dma_channel.hpp"

#include <algorithm>
#include <utility>

#include "npu_model/memory/request_cutter.hpp"

namespace npusim {
namespace {

constexpr std::int64_t piece_bytes = 64 * kib;

}  // namespace

DmaChannel::DmaChannel(const sc_core::sc_module_name& name, Environment& environment,
                       double gb_per_s, Listener listener)
    : TimedModule(name, environment.clock),
      environment_(environment),
      gb_per_s_(gb_per_s),
      listener_(std::move(listener)),
      requests_(piece_bytes / environment.chip.l2_line_bytes + 1) {}

void DmaChannel::submit(TaskRecord& task, const abi::CopyItem& item, Cycles set_up) {
  queue_.push_back({&task, item, set_up});
  if (queue_.size() == 1) begin_next();
}

void DmaChannel::reset() {
  cancel_wake();
  queue_.clear();
}

void DmaChannel::begin_next() {
  const Copy& copy = queue_.front();
  environment_.tell(&ChipObserver::copy_started, *copy.task, copy.item);
  sent_bytes_ = 0;
  done_ = now() + copy.set_up;
  link_free_ = done_ * ticks_per_cycle;
  wake_at(done_);
}

Cycles DmaChannel::access(RequestKind kind, DeviceAddress address, std::int64_t bytes) {
  if (environment_.memory.at(address, bytes).on_host()) return 0;
  RequestCutter cutter(address, bytes, environment_.chip.l2_line_bytes);
  return port.send(kind, std::span(requests_).first(cutter.cut(requests_)), *queue_.front().task);
}

void DmaChannel::on_wake() {
  if (queue_.empty()) return;
  const Copy copy = queue_.front();
  const std::int64_t left = static_cast<std::int64_t>(copy.item.bytes) - sent_bytes_;
  try {
    if (left > 0) {
      const std::int64_t bytes = std::min(left, piece_bytes);
      const Cycles waited =
          std::max(access(RequestKind::engine_read, copy.item.src + sent_bytes_, bytes),
                   access(RequestKind::engine_write, copy.item.dst + sent_bytes_, bytes));
      sent_bytes_ += bytes;
      link_free_ += ticks_of(
          transfer_cycles(static_cast<double>(bytes), gb_per_s_, environment_.chip.clock_mhz));
      // Two pieces are in flight, so a piece waits for the one before the last.
      link_free_ = std::max(link_free_, done_ * ticks_per_cycle);
      done_ = std::max(now() + waited, cycles_of(link_free_));
      wake_at(bytes < left ? cycles_of(link_free_) : done_);
      return;
    }
    move_bytes(copy.item);
  } catch (const Error& error) {
    return listener_(*copy.task, error);
  }
  environment_.tell(&ChipObserver::copy_finished, *copy.task);
  queue_.pop_front();
  if (!queue_.empty()) begin_next();
  listener_(*copy.task, std::nullopt);
}

void DmaChannel::move_bytes(const abi::CopyItem& item) const {
  const auto bytes = static_cast<std::int64_t>(item.bytes);
  if (bytes == 0) return;
  const Allocation& from = environment_.memory.at(item.src, bytes);
  Allocation& to = environment_.memory.at(item.dst, bytes);
  const bool control = from.contents() == Contents::control || to.contents() == Contents::control;
  if (!from.has_bytes() || !to.has_bytes() || (environment_.options.timing_only && !control)) {
    return;
  }
  // Overlapping ranges copy as if the source were read first.
  const bool backwards = &from == &to && item.dst > item.src;
  std::vector<std::byte> piece(std::min(bytes, piece_bytes));
  for (std::int64_t done = 0; done < bytes; done += piece_bytes) {
    const std::int64_t size = std::min(piece_bytes, bytes - done);
    const std::int64_t offset = backwards ? bytes - done - size : done;
    from.read(item.src + offset, piece.data(), size);
    to.write(item.dst + offset, piece.data(), size);
  }
}

}  // namespace npusim
