// Draws one stream: its ring, its tasks, and what the DMA engine and the AI CPU do for them.
#pragma once

#include <optional>
#include <string>

#include "npu_model/task_record.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {

class StreamTracer {
 public:
  StreamTracer(TraceSink& sink, std::uint32_t stream);

  void doorbell_rang(std::uint64_t tasks_written, Cycles now);
  void ring_changed(std::uint64_t tasks, Cycles now);
  void task_started(const TaskRecord& task);
  void task_finished(const TaskRecord& task, Cycles now);
  void copy_started(const abi::CopyItem& item, std::string_view direction, Cycles now);
  void copy_finished(Cycles now);
  void cpu_started(Cycles now);
  void cpu_finished(Cycles now);
  // Draws what had begun and will never finish, up to `at`.
  void halt(Cycles at);

  bool running() const { return task_.has_value(); }

 private:
  struct Task {
    std::string name;
    std::int64_t number = 0;
    Cycles start = 0;
    std::optional<TracePoint> launch;
  };
  struct Copy {
    std::string name;
    abi::CopyItem item;
    Cycles start = 0;
  };

  // Other lanes appear when they are first used.
  LaneId lane(const char* group, int order);
  SignalId cpu_signal();
  void draw_task(Cycles end, std::vector<TraceArg> args);

  TraceSink& sink_;
  std::string name_;
  LaneId tasks_;
  SignalId tasks_written_;
  SignalId tasks_done_;
  SignalId running_;
  SignalId ring_depth_;
  std::optional<Task> task_;
  std::optional<Copy> copy_;
  std::optional<Cycles> on_cpu_since_;
};

}  // namespace npusim
