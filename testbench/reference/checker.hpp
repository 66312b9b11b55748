// Compares an allocation of device memory with what it should hold after a run.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "npu_model/device_memory.hpp"
#include "testbench/reference/elements.hpp"
#include "testbench/reference/footprint.hpp"

namespace npusim::reference {

// Whether a value is near enough to the expected one, for results that are sums of floats.
using Tolerance = std::function<bool(std::int64_t number, double expected, double actual)>;

// A result: which elements of a storage it consists of, and their values.
struct Expectation {
  Footprint footprint{dense_view({0})};
  ElementsPtr values;   // by the footprint's numbers; without any, the elements may be anything
  Tolerance tolerance;  // without one, the bytes must be equal
};

struct Allocation {
  std::string name;  // for messages, such as "the source"
  DeviceAddress address{};
  std::int64_t elements = 0;  // spare bytes follow them
  std::int64_t bytes = 0;
  std::int64_t scratch_bytes = 0;  // the first so many spare bytes may hold anything
  Fill before;                     // what it held before the run; empty for poison
  DType dtype = DType::float32;
};

struct Mismatch {
  std::string message;
  DeviceAddress address{};  // of the first wrong byte
};

// Checks that the result's elements are right, and that every other byte is as it was. The time
// follows the result's size and the pages written, not the allocation's size. If the memory was
// told what to expect, that must have been this result.
std::optional<Mismatch> check_allocation(const DeviceMemory& memory, const Allocation& allocation,
                                         const Expectation& result = {});

}  // namespace npusim::reference
