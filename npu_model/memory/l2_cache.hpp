// The L2 cache that all cores share: sliced, write-back, and allocating on writes without a fetch.
//
// On a chip in use it is full, and holds as many dirty lines as it allows. So each line that turns
// dirty sends an older one to HBM, and a line that leaves has been written back by then. On
// an idle chip that begins once it has filled up.
#pragma once

#include <vector>

#include "npu_model/environment.hpp"
#include "npu_model/memory/hbm.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/l2_lines.hpp"
#include "npu_model/memory/memory_port.hpp"
#include "npu_model/memory/outside_memory.hpp"

namespace npusim {

class L2Cache final : public ChunkTarget {
 public:
  explicit L2Cache(const Environment& environment);

  void connect(MemoryPort& port) { port.bind(*this, ports_++); }
  // It takes the place of the built-in HBM.
  void use(OutsideMemory& memory) { outside_ = &memory; }
  void reset();
  void warm(DeviceAddress address, std::int64_t bytes);
  std::int64_t stored_bytes() const { return stored_bytes_; }

 private:
  // What a chunk comes to in the slices.
  struct Passage {
    Ticks done = 0;
    Ticks busy = 0;
    std::int64_t requests = 0;
    std::int64_t bytes = 0;
    std::int64_t bursts = 0;
    std::int64_t sectors = 0;
  };
  // And among the lines.
  struct Findings {
    Cycles longest_wait = 0;  // for lines that others are fetching
    std::int64_t misses = 0;
    std::int64_t fills = 0;     // that go to or from HBM
    std::size_t transfers = 0;  // runs of those
  };
  // The last request that a slice took, as one word. Its line is the lower half.
  using Visit = std::uint64_t;

  Cycles serve(const Chunk& chunk) override;
  Cycles serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now);
  template <RequestKind Kind>
  Cycles serve_tensor_data(const Chunk& chunk, Cycles now);
  template <RequestKind Kind>
  Passage occupy_slices(const Chunk& chunk, Cycles now);
  template <RequestKind Kind, bool Sectored>
  Findings look_up(std::span<const RequestRun> runs, Cycles now);
  std::uint32_t take_sectors(const RequestRun& run, std::uint32_t line, bool write, bool was_held,
                             bool is_held);
  Cycles fetch(std::size_t transfers, TaskRecord& task, Cycles now);
  bool go_outside(const Chunk& chunk, std::size_t transfers, Cycles in_slices, MemoryEvent event);
  Cycles conclude(TaskRecord& task, Cycles start, Cycles unqueued, Cycles served) const;
  void announce(MemoryEvent event, Cycles end) const;
  std::uint32_t line_of(std::uint64_t address) const {
    return static_cast<std::uint32_t>((address - raw(abi::memory_base)) >> line_bits_);
  }
  LineRun lines_of(const RequestRun& run) const {
    return {line_of(run.address), run.count, run.step_lines};
  }

  const Environment& environment_;
  Hbm hbm_;
  OutsideMemory* outside_ = nullptr;
  int ports_ = 0;
  int line_bits_;
  int sector_bits_;
  bool sectored_;
  L2Lines lines_;
  Interleaved slices_;
  std::vector<Visit> last_visits_;
  Ticks sector_ticks_;
  Ticks partial_write_ticks_;
  Ticks turn_ticks_;
  Cycles latency_;
  Cycles hbm_latency_;
  std::int64_t stored_bytes_ = 0;
  Cycles last_arrival_ = 0;  // of any fetch
  // Of the present chunk, which either reads or writes; for a read, with each run's first entry.
  std::vector<TransferRun> transfers_;
  std::vector<L2Lines::Line*> fetching_;
};

}  // namespace npusim
