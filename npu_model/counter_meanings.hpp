// The name, unit and description of each cause of a stall, and of each graph and signal of a trace.
#pragma once

#include <array>
#include <string_view>

#include "npu_model/task_record.hpp"

namespace npusim {

struct Meaning {
  std::string_view name;
  std::string_view unit;
  std::string_view description;
};

// In the order of Stall.
inline constexpr std::array<Meaning, stall_count> stall_meanings{{
    {"wait SCALAR", "cycles", "Waiting for a flag from the scalar unit"},
    {"wait MTE2", "cycles", "Waiting for a flag from MTE2: a load has not arrived"},
    {"wait VECTOR", "cycles", "Waiting for a flag from the vector pipe: it still needs a buffer"},
    {"wait MTE3", "cycles", "Waiting for a flag from MTE3: a store still needs its buffer"},
    {"wait MTE1", "cycles", "Waiting for a flag from MTE1, which moves L1 to L0A and L0B"},
    {"wait CUBE", "cycles", "Waiting for a flag from the matrix pipe"},
    {"wait FIXP", "cycles", "Waiting for a flag from FIXP, which stores L0C"},
    {"queue full", "cycles", "The scalar unit cannot issue, since the pipe's queue is full"},
    {"barrier", "cycles", "Waiting at a barrier for earlier instructions to finish"},
    {"scalar memory", "cycles", "The scalar unit waits for device memory, such as its arguments"},
    {"other cores", "cycles", "Waiting for other cores to signal"},
    {"fetch code", "cycles", "The core waits for code that its instruction cache lacks"},
}};

constexpr std::string_view stall_name(Stall cause) {
  return stall_meanings.at(index_of(cause)).name;
}

namespace graph {

inline constexpr Meaning l2_read{"l2_read", "GB/s", "Read from L2, in whole sectors"};
inline constexpr Meaning l2_write{"l2_write", "GB/s", "Written to L2, in whole sectors"};
inline constexpr Meaning hbm_read{"hbm_read", "GB/s", "Fetched from HBM"};
inline constexpr Meaning hbm_write{"hbm_write", "GB/s", "Written back to HBM"};
inline constexpr std::array all{l2_read, l2_write, hbm_read, hbm_write};

}  // namespace graph

namespace wire {

inline constexpr Meaning doorbell{"doorbell", "pulse", "The host has queued a task"};
inline constexpr Meaning interrupt{"interrupt", "level", "The chip calls the host"};
inline constexpr Meaning fault{"fault", "level", "A task has broken a rule or is deadlocked"};
inline constexpr Meaning tasks_written{"tasks_written", "tasks", "Queued on the stream so far"};
inline constexpr Meaning tasks_done{"tasks_done", "tasks", "Finished on the stream so far"};
inline constexpr Meaning ring_depth{"ring_depth", "tasks", "Queued on the stream and not finished"};
inline constexpr Meaning running{"running", "level",
                                 "The stream or the AI CPU runs a task, or the core a block"};
inline constexpr Meaning copies{"copies", "copies", "In flight in the host DMA engine"};
inline constexpr Meaning reads{"reads", "chunks", "Reads in flight between cores and memory"};
inline constexpr Meaning writes{"writes", "chunks", "Writes in flight between cores and memory"};
inline constexpr Meaning block{"block", "index", "The block that the core last started"};
inline constexpr Meaning state{"state", "code",
                               "A pipe's state: 0 idle, 1 busy, from 2 the stalls in their order"};
inline constexpr Meaning busy{
    "busy", "level", "The pipe has an instruction in flight, or the control processor works"};
inline constexpr Meaning queue{"queue", "instructions", "Issued to the pipe and not yet started"};
inline constexpr Meaning flags{"FROM_to_TO", "bits", "Flags that are set, one bit for each id"};
inline constexpr std::array all{doorbell,   interrupt, fault,  tasks_written, tasks_done,
                                ring_depth, running,   copies, reads,         writes,
                                block,      state,     busy,   queue,         flags};

}  // namespace wire

}  // namespace npusim
