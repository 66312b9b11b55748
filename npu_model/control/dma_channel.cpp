#include "npu_model/control/dma_channel.hpp"

#include <algorithm>
#include <utility>

#include "npu_model/memory/request_cutter.hpp"

namespace npusim {
namespace {

constexpr std::int64_t piece_bytes = 64 * kib;

}  // namespace

DmaChannel::DmaChannel(const sc_core::sc_module_name& name, Environment& environment,
                       double gb_per_s, double set_up_ns, TaskListener& listener)
    : TimedModule(name, environment),
      environment_(environment),
      gb_per_s_(gb_per_s),
      set_up_(environment.chip.cycles_in_ns(set_up_ns)),
      listener_(listener),
      requests_(piece_bytes / environment.chip.l2_line_bytes + 1) {}

void DmaChannel::start(TaskRecord& task, std::vector<abi::CopyItem> items) {
  task_ = &task;
  items_ = std::move(items);
  item_ = 0;
  begin_item(set_up_);
}

void DmaChannel::reset() {
  cancel_wake();
  port.reset();
  task_ = nullptr;
}

void DmaChannel::begin_item(Cycles set_up) {
  const abi::CopyItem& item = items_[item_];
  left_bytes_ = static_cast<std::int64_t>(item.bytes);
  if (left_bytes_ < 0) fail("a copy of {} bytes is too long", item.bytes);
  if (left_bytes_ > 0) {
    for (const DeviceAddress side : {item.src, item.dst}) environment_.memory.at(side, left_bytes_);
  }
  environment_.tell(&ChipObserver::copy_started, *task_, item);
  latest_ = {.done = now() + set_up};
  link_free_ = latest_.done * ticks_per_cycle;
  wake_at(latest_.done);
}

void DmaChannel::on_wake() try {
  left_bytes_ > 0 ? send_piece() : finish_item();
} catch (const Error& error) {
  listener_.task_failed(task_->stream, error);
}

void DmaChannel::send_piece() {
  const abi::CopyItem& item = items_[item_];
  const std::int64_t sent_bytes = static_cast<std::int64_t>(item.bytes) - left_bytes_;
  const std::int64_t bytes = std::min(left_bytes_, piece_bytes);
  previous_ = std::exchange(latest_, {});
  access(RequestKind::passing_read, item.src + sent_bytes, bytes);
  access(RequestKind::passing_write, item.dst + sent_bytes, bytes);
  left_bytes_ -= bytes;
  link_free_ +=
      ticks_of(transfer_cycles(static_cast<double>(bytes), gb_per_s_, environment_.chip.clock_mhz));
  wake_if_answered();
}

void DmaChannel::access(RequestKind kind, DeviceAddress address, std::int64_t bytes) {
  if (environment_.memory.at(address, bytes).on_host()) return;
  RequestCutter cutter(address, bytes, environment_.chip.l2_line_bytes);
  const std::span runs(requests_.data(), cutter.cut(requests_).runs);
  if (const auto at = port.send(kind, runs, *task_)) {
    latest_.done = std::max(latest_.done, *at);
  } else {
    ++latest_.unanswered;
  }
}

void DmaChannel::answered(Cycles at) {
  Piece& piece = previous_.unanswered > 0 ? previous_ : latest_;
  --piece.unanswered;
  piece.done = std::max(piece.done, at);
  wake_if_answered();
}

// Two pieces are in flight, so a piece waits for the one before the last.
void DmaChannel::wake_if_answered() {
  if (previous_.unanswered > 0 || (left_bytes_ == 0 && latest_.unanswered > 0)) return;
  link_free_ = std::max(link_free_, previous_.done * ticks_per_cycle);
  latest_.done = std::max(latest_.done, cycles_of(link_free_));
  wake_at(left_bytes_ > 0 ? cycles_of(link_free_) : latest_.done);
}

void DmaChannel::finish_item() {
  move_bytes(items_[item_]);
  environment_.tell(&ChipObserver::copy_finished, *task_);
  if (++item_ < items_.size()) return begin_item(0);
  const TaskRecord& task = *std::exchange(task_, nullptr);
  listener_.task_ended(task.stream, now() - task.start);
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
