// One channel of the host DMA engine: up the host link, down it, or within device memory.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "npu_model/environment.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/memory/transaction.hpp"
#include "npu_model/timed_module.hpp"

namespace npusim {

// Copies take the channel in turn. Their device side contends with the cores for L2 and HBM.
class DmaChannel final : public TimedModule {
 public:
  // Hears that a copy has ended, or why it failed.
  using Listener = std::function<void(const TaskRecord&, const std::optional<Error>&)>;

  DmaChannel(const sc_core::sc_module_name& name, Environment& environment, double gb_per_s,
             Listener listener);

  // The item must lie in mapped memory.
  void submit(TaskRecord& task, const abi::CopyItem& item, Cycles set_up);
  void reset();

  MemoryPort port{"memory"};

 private:
  struct Copy {
    TaskRecord* task = nullptr;
    abi::CopyItem item;
    Cycles set_up = 0;
  };

  void begin_next();
  void on_wake() override;
  Cycles access(RequestKind kind, DeviceAddress address, std::int64_t bytes);
  void move_bytes(const abi::CopyItem& item) const;

  Environment& environment_;
  double gb_per_s_;
  Listener listener_;
  std::deque<Copy> queue_;
  std::int64_t sent_bytes_ = 0;  // of the first in the queue
  Ticks link_free_ = 0;
  Cycles done_ = 0;
  std::vector<MemoryRequest> requests_;
};

}  // namespace npusim
