// What the device's profiling counters hold about one finished task.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "npu_model/abi.hpp"
#include "npu_model/isa/pipes.hpp"

namespace npusim {

// Why a pipe that had an instruction did not run. The first seven are waits for a flag from the
// pipe of the same index.
enum class Stall : std::uint8_t {
  scalar,
  mte2,
  vector,
  mte3,
  mte1,
  cube,
  fix,
  queue_full,
  barrier,
  scalar_memory,
  other_cores,
  code
};
inline constexpr std::size_t stall_count = 12;
constexpr std::size_t index_of(Stall cause) { return static_cast<std::size_t>(cause); }

// A pipe is busy while it has an instruction in flight. What is neither busy nor stalled, of the
// task's duration, is idle.
struct PipeCounters {
  std::int64_t instructions = 0;
  Cycles busy = 0;
  Cycles paced = 0;  // the least times from each move's start to the next, added up
  std::array<Cycles, stall_count> stalled_by{};

  Cycles stalled() const { return std::reduce(stalled_by.begin(), stalled_by.end()); }
};

struct CoreCounters {
  isa::CoreKind kind = isa::CoreKind::vector;
  std::int64_t index = 0;
  std::int64_t blocks = 0;
  Cycles active = 0;  // from each block's dispatch to its end
  std::int64_t fetched_code_bytes = 0;
  std::array<PipeCounters, isa::pipe_count> pipes{};

  // Threads are the vector pipe's only moves.
  bool ran_threads() const { return pipes[isa::index_of(isa::Pipe::vector)].paced > 0; }
  Cycles scalar_stall(Stall cause) const {
    return pipes[isa::index_of(isa::Pipe::scalar)].stalled_by[index_of(cause)];
  }
};

// One direction of a task's memory traffic.
struct Traffic {
  std::int64_t bytes = 0;  // what the instructions asked for
  std::int64_t bursts = 0;
  std::int64_t requests = 0;
  std::int64_t l2_bytes = 0;   // rounded up to whole sectors
  std::int64_t l2_hits = 0;    // requests whose line was in L2
  std::int64_t hbm_bytes = 0;  // fetched, for reads; written back, for writes
};

// Requests for lines that every core reads, which L2 serves one after another.
struct Turns {
  std::int64_t requests = 0;
  Cycles cycles = 0;  // for which they held their slice
};

// What the instructions of one source line cost, over all blocks and launches of one kernel.
struct LineCounters {
  std::string kernel;
  std::string file;
  std::int64_t line = 0;
  std::int64_t instructions = 0;
  std::array<Cycles, isa::pipe_count> busy{};
  std::array<Cycles, isa::pipe_count> stalled{};
  std::array<Cycles, stall_count> stalled_by{};  // the same cycles, by their cause
  Cycles bank_conflict_cycles = 0;
  std::int64_t moved_bytes = 0;  // to and from device memory
  std::int64_t bursts = 0;
  std::int64_t wasted_bytes = 0;  // what L2 served beyond those, since it serves whole sectors
};

struct TaskRecord {
  abi::TaskKind kind = abi::TaskKind::kernel;
  std::uint32_t stream = 0;
  std::uint64_t task = 0;  // its number in the stream
  std::string name;        // the program's; empty for the DMA engine's copies
  // For a mixed task, the cube blocks in the low 16 bits and the ratio in the high 16.
  std::uint32_t blocks = 0;
  Cycles queued = 0;  // the host rang the doorbell
  Cycles taken = 0;   // the firmware took it from the ring
  Cycles start = 0;   // a core or an engine was free for it, and the firmware began to start it
  Cycles end = 0;     // its last block or copy ended
  std::vector<CoreCounters> cores;  // those that ran a block
  Traffic reads;                    // without code and arguments
  Traffic writes;
  Turns code_turns;
  Turns argument_turns;  // tiling data included
  // Time that the task kept an average slice, and an average channel, occupied.
  double l2_busy_cycles = 0;
  double hbm_busy_cycles = 0;
  // Summed over the chunks of requests: their round trips, and what HBM's queues added to those.
  Cycles round_trip_cycles = 0;
  Cycles hbm_queue_cycles = 0;
  // Summed over the cores, like the next two: each pipe's waits for room among its requests in
  // flight.
  std::array<Cycles, isa::pipe_count> window_waits{};
  Cycles nddma_cycles = 0;  // in which that engine laid runs into the buffer
  Cycles bank_conflict_cycles = 0;

  Cycles duration() const { return end - start; }
};

}  // namespace npusim
