// Runs load, work and store over a block's tiles, in rotating buffers, with the flags between them.
#pragma once

#include <cstdint>
#include <optional>

#include "npu_model/isa/core.hpp"

namespace npusim::kernels {

// Each stage issues the instructions for one step, in the buffers numbered `slot`. Loads fill an
// input buffer and stores empty an output buffer; without a work pipe, those are the same.
class Stages {
 public:
  virtual ~Stages() = default;
  virtual void load(std::int64_t step, int slot) = 0;
  virtual void work(std::int64_t step, int slot) = 0;
  virtual void store(std::int64_t step, int slot) = 0;
};

// Uses the flag ids below `buffers`, and leaves none set.
void run_pipeline(isa::Core& core, Stages& stages, std::int64_t steps, int buffers,
                  std::optional<isa::Pipe> work_pipe);

}  // namespace npusim::kernels
