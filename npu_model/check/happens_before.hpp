// What one block's flags, barriers and meetings with other cores put in order, whatever the timing.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <utility>

#include "npu_model/check/vector_clock.hpp"
#include "npu_model/operation.hpp"

namespace npusim::check {

class HappensBefore {
 public:
  // `before` is what the block's task comes after.
  HappensBefore(std::shared_ptr<const Actor> block, const SharedClock& before);

  void issued(const Operation& operation);
  // These two throw when it depends on timing which set a wait answers.
  void started(const Operation& operation);
  void released(const Operation& operation);

  // Of the operation that the pipe started last.
  Position position(isa::Pipe pipe, bool writes) const;
  Timestamp stamp_of(isa::Pipe pipe) const;
  // Once that operation, and so all before it in the pipe, has finished.
  Timestamp stamp_after(isa::Pipe pipe) const;

  // The scalar unit learns it, and so does all that it issues later.
  void learn(const VectorClock& news);

 private:
  struct PipeClock {
    Progress own{};
    SharedClock others;
    std::uint32_t version = 0;  // only the scalar unit learns, so a later one holds all earlier

    void merge(const PipeClock& other);
  };
  struct FlagHistory {
    std::deque<std::pair<PipeClock, bool>> sets;  // and whether each is patient
    std::uint32_t last_wait = 0;
  };

  PipeClock drained(isa::Pipe pipe) const;
  void note_signal(const isa::CrossCoreSet& signal);

  std::shared_ptr<const Actor> block_;
  std::uint32_t sequence_ = 0;
  std::array<std::uint32_t, isa::pipe_count> last_started_{};
  std::array<PipeClock, isa::pipe_count> known_;
  std::array<std::deque<PipeClock>, isa::pipe_count> known_at_issue_;
  std::map<std::size_t, FlagHistory> flags_;
  std::map<std::pair<isa::SyncMode, int>, Position> last_signals_;
  std::int64_t casts_queued_ = 0;
  Position last_cast_;
};

}  // namespace npusim::check
