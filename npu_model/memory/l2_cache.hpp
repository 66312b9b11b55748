// The L2 cache that all cores share: sliced, write-back, and allocating on writes without a fetch.
//
// On a chip in use it is full, and holds as many dirty lines as it allows. So each line that turns
// dirty sends an older one to HBM, and a line that leaves has been written back by then.
#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <vector>

#include "npu_model/environment.hpp"
#include "npu_model/memory/hbm.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/l2_lines.hpp"
#include "npu_model/memory/transaction.hpp"

namespace npusim {

class L2Cache final : public sc_core::sc_module {
 public:
  L2Cache(const sc_core::sc_module_name& name, const Environment& environment);

  void reset();
  void warm(DeviceAddress address, std::int64_t bytes);

  tlm_utils::multi_passthrough_target_socket<L2Cache> socket{"socket"};
  Initiator<LineTransfers> hbm{"hbm"};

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

  void transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  Cycles serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now);
  Cycles serve_tensor_data(const Chunk& chunk, int initiator, Cycles now);
  template <RequestKind Kind>
  Tally occupy_slices(std::span<const MemoryRequest> requests, int initiator, Cycles now);
  template <RequestKind Kind>
  Tally look_up(std::span<const MemoryRequest> requests, int initiator, Cycles now);
  Cycles go_to_hbm(const Chunk& chunk, const Tally& tally, Cycles now);
  void count(const Chunk& chunk, const Tally& tally, Cycles now, Cycles done);

  const Environment& environment_;
  int line_bits_;
  int sector_bits_;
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
