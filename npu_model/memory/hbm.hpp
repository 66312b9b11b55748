// Device memory's channels. They move lines or their sectors, and reads and writes share them.
#pragma once

#include <span>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/request.hpp"
#include "npu_model/task_record.hpp"

namespace npusim {

class Hbm {
 public:
  explicit Hbm(const Chip& chip);

  void reset();

  // Both return when the last is done. Reads wait for their turn, and then have the latency to go.
  // Writes end once their channel's queue has room for them.
  Cycles read(std::span<const TransferRun> runs, TaskRecord& task, Cycles start);
  Cycles write(std::span<const TransferRun> runs, TaskRecord& task, Cycles start);

 private:
  Interleaved channels_;
  std::int32_t write_batch_;  // in fills, like the next
  // For each channel, the writes since its last read, up to a batch.
  std::vector<std::int32_t> writes_in_a_row_;
  Ticks fill_ticks_;
  Ticks turnaround_ticks_;
  Ticks write_queue_ticks_;
  Ticks unaligned_ticks_;
  Ticks latency_ticks_;
};

}  // namespace npusim
