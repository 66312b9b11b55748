// What the tests of the host runtime share.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "host_rt/executor.hpp"
#include "host_rt/kernel_table.hpp"

namespace npusim {

using Ints = std::vector<std::int32_t>;

// Matches a callable that throws an Error with this text in its message.
inline auto refuses(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

inline auto refuses(ErrorCode code, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

#define EXPECT_REFUSED(statement, ...) EXPECT_THAT([&] { statement; }, refuses(__VA_ARGS__))

// Few cores and little L2, so that it is quick to build.
inline Chip small_runtime_chip(const std::string& preset = "910b2") {
  Chip chip = load_chip(preset);
  chip.vector_cores = 4;
  chip.cube_cores = std::min<std::int64_t>(chip.cube_cores, 2);
  chip.l2_mib = 4;
  return chip;
}

inline Ints counting(std::int64_t count, std::int32_t first = 0) {
  Ints values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline Tensor host_ints(const Dims& shape, std::int32_t first = 0) {
  return Tensor::on_host({.dtype = DType::int32, .shape = shape},
                         counting(element_count(shape), first));
}

inline Tensor device_ints(Runtime& runtime, const Dims& shape, std::int32_t first = 0) {
  Tensor tensor = runtime.tensor({.dtype = DType::int32, .shape = shape});
  tensor.storage().write(0, host_ints(shape, first).storage().host_bytes());
  return tensor;
}

inline std::vector<std::string> launch_names(Runtime& runtime) {
  std::vector<std::string> names;
  for (const Launch& launch : runtime.take_launches()) names.push_back(launch.info.name);
  return names;
}

// A checking Runtime, and kernels that stay registered for one test.
class RuntimeFixture : public testing::Test {
 protected:
  void TearDown() override {
    for (const std::string& name : registered_) unregister_kernel(name);
  }

  void add_kernel(Kernel kernel, KernelInterface interface = {}) {
    registered_.push_back(kernel.name);
    register_kernel(std::move(kernel), std::move(interface));
  }

  // A kernel without operands.
  void add_kernel(const std::string& name, std::int64_t blocks, isa::KernelFunction code) {
    add_kernel({.name = name, .variants = {{.vector = std::move(code)}}},
               tiled_as({.blocks = blocks}));
  }

  static KernelInterface tiled_as(const Tiling& tiling) {
    return {.tile = [tiling](const CallTilingRequest&) { return tiling; }};
  }

  void queue(const Stream& stream, const std::string& kernel, std::vector<CallOperand> inputs = {},
             std::vector<CallOperand> outputs = {}) {
    Executor call(runtime);
    call.call(kernel, std::move(inputs), std::move(outputs));
    call.launch(stream);
  }

  void finish(const Executor& recorded) {
    recorded.launch(runtime.stream());
    runtime.synchronize();
  }

  Runtime runtime{small_runtime_chip(), {.device = {.check = true}}};
  Executor executor{runtime};

 private:
  std::vector<std::string> registered_;
};

}  // namespace npusim
