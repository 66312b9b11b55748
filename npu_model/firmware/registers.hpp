// The registers through which the task scheduler reaches the hardware.
#pragma once

#include <cstdint>

namespace npusim::firmware {

inline constexpr std::uint64_t nothing = ~std::uint64_t{0};

enum class Register : std::uint8_t {
  // Constants. Cores are numbered with the vector cores first.
  vector_cores,
  cube_cores,
  ring_depth,

  cycle,
  busy_streams,  // a bit for each stream whose doorbell is ahead of its tasks_done
  memory,        // the 64-bit word at the address given as the index

  // One for each stream.
  ring_base,
  completion_base,
  tasks_done,
  task_begin,  // write its descriptor's address: latches it, and starts the profiling counters
  task_end,
  copy_dst,
  copy_src,
  copy_bytes,
  copy_start,  // write 1 for the first item of a task, and 0 for those that follow it
  cpu_start,   // write the address of the AI CPU's arguments

  launch,  // one for each core: write the block's index times 256, plus the stream

  // Reading takes one entry from a queue, or gives `nothing`.
  finished_core,
  finished_copy,  // the stream of one by the DMA engine or the AI CPU

  fault,  // the error code times 2^32, plus the stream; or `nothing`
  halt,   // write the failed streams' bits: stops all cores and copies
  interrupt,
};

class Registers {
 public:
  virtual std::uint64_t read(Register which, std::uint64_t index) noexcept = 0;
  virtual void write(Register which, std::uint64_t index, std::uint64_t value) noexcept = 0;

 protected:
  ~Registers() = default;
};

}  // namespace npusim::firmware
