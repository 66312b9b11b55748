// The L2 cache that all cores share: sliced, write-back, and allocating on writes without a fetch.
// A real L2 is never empty, so what a kernel fetches pushes out what earlier ones wrote. In place
// of that, each fetch makes a share of a later store go through to HBM as it completes its line.
#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <vector>

#include "npu_model/environment.hpp"
#include "npu_model/memory/hbm.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/l2_tags.hpp"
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

  void transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  template <RequestKind Kind>
  Tally look_up(std::span<const MemoryRequest> requests, Ticks now);
  Cycles go_to_hbm(const Chunk& chunk, const Tally& tally, Cycles now);
  void hold_lines(const Chunk& chunk, Cycles from);
  void count(const Chunk& chunk, const Tally& tally, Cycles now, Cycles done);
  std::uint32_t line_of(std::uint64_t address) const {
    return static_cast<std::uint32_t>((address - raw(abi::memory_base)) >> line_bits_);
  }

  const Environment& environment_;
  int line_bits_;
  int sector_bits_;
  L2Tags tags_;
  Interleaved slices_;
  Ticks sector_ticks_;
  Ticks partial_write_ticks_;
  Cycles latency_;
  Cycles shared_line_cycles_;
  std::int64_t owed_per_fetch_;
  std::int64_t owed_writes_ = 0;
  std::vector<LineTransfer> transfers_;
  std::vector<L2Tags::Set*> sets_;  // of each request
  std::vector<L2Tags::Set*> fetching_;
};

}  // namespace npusim
