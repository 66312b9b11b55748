// Reports every signal of a Verilated model to the trace sink: ports as they are, the rest as
// inner.
#pragma once

#include <verilated.h>  // before SystemC, or it expects to run on SystemC's time

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "npu_model/environment.hpp"
#include "traces/trace_sink.hpp"

namespace npusim::rtl {

class Waveform {
 public:
  // The context holds one model, whose signals are public.
  Waveform(const Environment& environment, VerilatedContext& context, std::string scope);

  // Records the values that hold throughout this cycle.
  void sample(Cycles cycle);

 private:
  struct Probe {
    SignalId signal{};
    std::span<const std::byte> value;
    std::vector<std::uint32_t> reported;
  };

  void declare_signals();

  const Environment& environment_;
  VerilatedContext& context_;
  std::string scope_;
  std::int64_t attachment_ = 0;  // the one that the probes belong to
  std::vector<Probe> probes_;
};

}  // namespace npusim::rtl
