// A scheduler with another policy: tasks go in the order in which they were taken, whatever their
// priority.
#pragma once

#include <array>
#include <cstdint>

#include "npu_model/firmware/driver.hpp"

class OldestFirst {
 public:
  explicit OldestFirst(npusim::firmware::Registers& registers)
      : registers_(registers), driver_(registers) {}

  void service();

 private:
  npusim::firmware::Registers& registers_;
  npusim::firmware::Driver driver_;
  std::array<npusim::firmware::Task, npusim::abi::max_streams> tasks_{};  // by stream
  std::array<std::uint32_t, npusim::abi::max_streams> queue_{};           // streams, oldest first
  std::uint32_t waiting_ = 0;
};
