// One channel of the host DMA engine: up the host link, down it, or within device memory.
#pragma once

#include <vector>

#include "npu_model/control/task_listener.hpp"
#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/memory/memory_port.hpp"
#include "npu_model/timed_module.hpp"

namespace npusim {

// It runs one task at a time, whose device side contends with the cores for L2 and HBM.
class DmaChannel final : public TimedModule {
 public:
  DmaChannel(const sc_core::sc_module_name& name, Environment& environment, double gb_per_s,
             double set_up_ns, TaskListener& listener);

  // Throws unless the first item lies in mapped memory.
  void start(TaskRecord& task, std::vector<abi::CopyItem> items);
  void reset();
  bool is_free() const { return task_ == nullptr; }

  MemoryPort port{[this](Cycles at) { answered(at); }};

 private:
  struct Piece {
    Cycles done = 0;
    int unanswered = 0;
  };

  void begin_item(Cycles set_up);
  void on_wake() override;
  void send_piece();
  void access(RequestKind kind, DeviceAddress address, std::int64_t bytes);
  void answered(Cycles at);
  void wake_if_answered();
  void finish_item();
  void move_bytes(const abi::CopyItem& item) const;

  Environment& environment_;
  double gb_per_s_;
  Cycles set_up_;
  TaskListener& listener_;
  TaskRecord* task_ = nullptr;
  std::vector<abi::CopyItem> items_;
  std::size_t item_ = 0;
  std::int64_t left_bytes_ = 0;  // of that item
  Ticks link_free_ = 0;
  Piece previous_;
  Piece latest_;
  std::vector<RequestRun> requests_;
};

}  // namespace npusim
