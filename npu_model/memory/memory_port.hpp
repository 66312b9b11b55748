// How requests reach L2: in chunks that carry timing only. Bytes move in bulk, through the memory
// map's direct pointers.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "npu_model/memory/request.hpp"
#include "npu_model/task_record.hpp"

namespace npusim {

class MemoryPort;

// Requests that leave together.
struct Chunk {
  RequestKind kind = RequestKind::load;
  std::span<const MemoryRequest> requests;
  TaskRecord* task = nullptr;  // whose counters take the traffic
  MemoryPort* port = nullptr;
  std::size_t ticket = 0;
};

class ChunkTarget {
 public:
  // The cycle of the last answer. Without one, the target calls the port's `answer` later.
  virtual std::optional<Cycles> serve(const Chunk& chunk) = 0;

 protected:
  ~ChunkTarget() = default;
};

// The built-in memory knows at once when it will answer; one outside the chip does not.
class MemoryPort {
 public:
  using Listener = std::function<void(Cycles answered_at)>;

  explicit MemoryPort(Listener listener = {}) : listener_(std::move(listener)) {}

  void bind(ChunkTarget& target, int number) {
    target_ = &target;
    number_ = number;
  }
  int number() const { return number_; }

  // The requests leave now; returns the cycle of their last answer. Where it returns nothing, the
  // listener hears that cycle later, in the order of sending.
  std::optional<Cycles> send(RequestKind kind, std::span<const MemoryRequest> requests,
                             TaskRecord& task) {
    const auto answered_at = target_->serve({kind, requests, &task, this, next_ticket_});
    if (answered_at && late_.empty()) return answered_at;
    ++next_ticket_;
    late_.push_back(answered_at);
    return std::nullopt;
  }
  bool awaits_answers() const { return !late_.empty(); }

  void answer(std::size_t ticket, Cycles at) {
    late_[late_.size() - (next_ticket_ - ticket)] = at;
    while (!late_.empty() && late_.front()) {
      const Cycles oldest = *late_.front();
      late_.pop_front();
      listener_(oldest);
    }
  }

  // For when the target has dropped what it owes.
  void reset() { late_.clear(); }

 private:
  Listener listener_;
  ChunkTarget* target_ = nullptr;
  int number_ = 0;
  std::deque<std::optional<Cycles>> late_;
  std::size_t next_ticket_ = 0;
};

}  // namespace npusim
