// The L2 cache that all cores share: sliced, write-back, and allocating on writes without a fetch.
//
// On a chip in use it is full, and holds as many dirty lines as it allows. So each line that turns
// dirty sends an older one to HBM, and a line that leaves has been written back by then. On
// an idle chip that begins once it has filled up.
#pragma once

#include <vector>

#include "npu_model/environment.hpp"
#include "npu_model/memory/hbm.hpp"
#include "npu_model/memory/l2_lines.hpp"
#include "npu_model/memory/l2_slices.hpp"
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
  // What a chunk finds among the lines.
  struct Findings {
    Cycles longest_wait = 0;  // for lines that others are fetching
    std::int64_t misses = 0;
    std::int64_t fills = 0;     // that go to or from HBM
    std::size_t transfers = 0;  // runs of those
  };

  Cycles serve(const Chunk& chunk) override;
  template <RequestKind Kind>
  Cycles serve_tensor_data(const Chunk& chunk, Cycles now);
  template <RequestKind Kind, bool Sectored, bool Singles>
  Findings look_up(std::span<const RequestRun> runs, Cycles now);
  std::uint32_t take_sectors(const RequestRun& run, std::uint32_t line, bool write, bool was_held,
                             bool is_held);
  Cycles fetch(std::size_t transfers, TaskRecord& task, Cycles now);
  bool go_outside(const Chunk& chunk, std::size_t transfers, Cycles in_slices, MemoryEvent event);
  Cycles conclude(TaskRecord& task, Cycles start, Cycles unqueued, Cycles served) const;
  void announce(MemoryEvent event, Cycles end) const;

  const Environment& environment_;
  Hbm hbm_;
  OutsideMemory* outside_ = nullptr;
  int ports_ = 0;
  L2Geometry geometry_;
  bool sectored_;
  L2Lines lines_;
  L2Slices slices_;
  Cycles latency_;
  Cycles hbm_latency_;
  std::int64_t stored_bytes_ = 0;
  Cycles last_arrival_ = 0;             // of any fetch
  std::vector<TransferRun> transfers_;  // of the present chunk, which either reads or writes
};

}  // namespace npusim
