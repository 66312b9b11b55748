// How the cores and the engines report on a stream's task.
#pragma once

#include <cstdint>

#include "base/error.hpp"
#include "base/units.hpp"

namespace npusim {

class TaskListener {
 public:
  // `work` is for how long it held cores or an engine, added up; of a wait, how long it was
  // blocked.
  virtual void task_ended(std::uint32_t stream, Cycles work) = 0;
  virtual void task_failed(std::uint32_t stream, const Error& error) = 0;

 protected:
  ~TaskListener() = default;
};

}  // namespace npusim
