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
  std::span<const RequestRun> requests;
  TaskRecord* task = nullptr;  // whose counters take the traffic
  MemoryPort* port = nullptr;
  std::size_t ticket = 0;
  bool singles = false;  // each run is known to be one request
};

class ChunkTarget {
 public:
  // Not an optional, which GCC returns by way of memory.
  static constexpr Cycles later = -1;

  // The cycle of the last answer, or `later`, if the target will call the port's `answer`.
  virtual Cycles serve(const Chunk& chunk) = 0;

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
  [[gnu::always_inline]] std::optional<Cycles> send(RequestKind kind,
                                                    std::span<const RequestRun> requests,
                                                    TaskRecord& task, bool singles = false) {
    const Cycles answered_at = target_->serve({kind, requests, &task, this, next_ticket_, singles});
    if (answered_at != ChunkTarget::later && late_.empty()) [[likely]]
      return answered_at;
    await(answered_at);
    return std::nullopt;
  }
  bool awaits_answers() const { return !late_.empty(); }

  void answer(std::size_t ticket, Cycles at) {
    late_[late_.size() - (next_ticket_ - ticket)] = at;
    while (!late_.empty() && late_.front() != ChunkTarget::later) {
      const Cycles oldest = late_.front();
      late_.pop_front();
      listener_(oldest);
    }
  }

  // For when the target has dropped what it owes.
  void reset() { late_.clear(); }

 private:
  [[gnu::noinline]] void await(Cycles answered_at) {
    ++next_ticket_;
    late_.push_back(answered_at);
  }

  Listener listener_;
  ChunkTarget* target_ = nullptr;
  int number_ = 0;
  std::deque<Cycles> late_;
  std::size_t next_ticket_ = 0;
};

}  // namespace npusim
