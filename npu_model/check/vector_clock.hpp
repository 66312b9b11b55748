// Who acts on memory, and what each of them knows to have finished, whatever the timing.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "npu_model/isa/pipes.hpp"

namespace npusim::check {

// The `number`-th task of a timeline, counted from 1. Each stream is a timeline. So is the host,
// whose "tasks" are the stretches between two doorbells.
struct TaskId {
  static constexpr std::uint32_t host_timeline = 0;
  std::uint32_t timeline = host_timeline;
  std::uint64_t number = 0;
};

// A block of a kernel, a copy task, or the host.
struct Actor {
  std::uint64_t id = 0;
  TaskId task;
  std::string name;

  bool is_host() const { return task.timeline == TaskId::host_timeline; }
};

// The operations of a lane finish in order. Each pipe is a lane. The scalar unit's writes are one
// more, because it goes on issuing while they are on their way.
inline constexpr std::uint8_t scalar_write_lane = isa::pipe_count;

// An operation is the `sequence`-th that its actor started, counted from 1.
struct Position {
  std::uint32_t sequence = 0;
  std::uint8_t lane = 0;

  auto operator<=>(const Position&) const = default;
  isa::Pipe pipe() const {
    return lane == scalar_write_lane ? isa::Pipe::scalar : static_cast<isa::Pipe>(lane);
  }
};

// The flag or barrier that would order two operations of one block.
std::string missing_between(Position earlier, Position later);

// For each lane of an actor, the sequence up to which its operations have finished.
using Progress = std::array<std::uint32_t, scalar_write_lane + 1>;

void advance(Progress& into, const Progress& from);

struct Timestamp;

// What is known to have finished: whole tasks by timeline, and parts of others by actor and lane.
class VectorClock {
 public:
  bool covers(const TaskId& task) const;
  bool covers(const Actor& actor, Position position) const;
  // All that had finished of the stamp's own actor.
  bool covers(const Timestamp& stamp) const;

  // With all before it on its timeline.
  void add(const TaskId& task);
  void add(const VectorClock& other);
  void add(const Timestamp& stamp);
  // This operation alone: those before it in its lane may still be on their way.
  void add(const Actor& actor, Position position);

  Progress progress_of(const Actor& actor) const;

 private:
  struct Part {
    TaskId task;
    Progress progress{};
    std::vector<Position> singles;  // in order, and beyond `progress`
  };

  void add(std::uint64_t actor, const Part& part);

  std::map<std::uint32_t, std::uint64_t> tasks_;  // by timeline
  std::map<std::uint64_t, Part> parts_;           // by actor
};

using SharedClock = std::shared_ptr<const VectorClock>;

// What has surely finished when an actor starts an operation.
struct Timestamp {
  std::shared_ptr<const Actor> actor;
  Progress own{};
  SharedClock others;

  bool covers(const Actor& other, Position position) const {
    return (&other == actor.get() && position.sequence <= own[position.lane]) ||
           others->covers(other, position);
  }
};

}  // namespace npusim::check
