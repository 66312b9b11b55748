// The details that an instruction's slice carries.
#pragma once

#include <string>
#include <vector>

#include "npu_model/core/operation.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {

// It owns the text that its arguments point to.
class OperationArgs {
 public:
  explicit OperationArgs(const Operation& operation);
  OperationArgs(const OperationArgs&) = delete;
  OperationArgs& operator=(const OperationArgs&) = delete;

  std::span<const TraceArg> args() const { return args_; }

 private:
  void add_move(DeviceAddress address, isa::LocalAddress local, std::int64_t bursts,
                std::int64_t burst_bytes);

  std::string description_;
  std::string source_;
  std::vector<TraceArg> args_;
};

}  // namespace npusim
