// Device memory's channels. They move whole lines, and reads and writes share them.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <span>
#include <vector>

#include "npu_model/environment.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/transaction.hpp"

namespace npusim {

struct LineTransfer {
  std::uint32_t line = 0;
  bool write = false;
  bool unaligned = false;  // fetched for a burst that starts inside a sector
};

// The lines that one chunk makes L2 fetch and write back. Writes end once their channel's
// queue has room for them. Reads wait for their turn, and then have the latency to go.
struct LineTransfers : CopyableExtension<LineTransfers> {
  std::span<const LineTransfer> lines;
  TaskRecord* task = nullptr;
};

class Hbm final : public sc_core::sc_module {
 public:
  Hbm(const sc_core::sc_module_name& name, const Environment& environment);

  void reset();

  tlm_utils::simple_target_socket<Hbm> socket{"socket"};

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);

  const Environment& environment_;
  Interleaved channels_;
  // For each channel, the writes since its last read, up to a batch.
  std::vector<std::int32_t> writes_in_a_row_;
  Ticks line_ticks_;
  Ticks turnaround_ticks_;
  Ticks write_queue_ticks_;
  Ticks unaligned_ticks_;
  Ticks latency_ticks_;
};

}  // namespace npusim
