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

 private:
  // What one chunk has come to so far.
  struct Tally {
    Ticks done = 0;
    Ticks busy = 0;
    std::int64_t bytes = 0;
    std::int64_t bursts = 0;
    std::int64_t sectors = 0;
    std::int64_t hits = 0;
    std::size_t transfers = 0;
    std::size_t fetches = 0;
  };
  // The last request that a slice took.
  struct Visit {
    std::uint32_t line = 0;
    int initiator = -1;
    bool took_turn = false;
  };

  std::optional<Cycles> serve(const Chunk& chunk) override;
  Cycles serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now);
  std::optional<Cycles> serve_tensor_data(const Chunk& chunk, Cycles now);
  template <RequestKind Kind>
  Tally occupy_slices(std::span<const MemoryRequest> requests, int initiator, Cycles now);
  template <RequestKind Kind>
  Tally look_up(std::span<const MemoryRequest> requests, int initiator, Cycles now);
  std::uint32_t take_sectors(const MemoryRequest& request, bool write, bool was_held, bool is_held);
  Cycles go_to_hbm(TaskRecord& task, const Tally& tally, Cycles now);
  bool go_outside(const Chunk& chunk, const Tally& tally, const MemoryEvent& event);
  MemoryEvent count(const Chunk& chunk, const Tally& tally, Cycles now);
  Cycles conclude(TaskRecord& task, MemoryEvent event, Cycles unqueued, Cycles served);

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
  Cycles last_arrival_ = 0;  // of any fetch
  std::vector<LineTransfer> transfers_;
  std::vector<L2Lines::Line*> fetching_;
};

}  // namespace npusim
