// Runs cube operators from the text of a case, and draws their operands and chips.
#pragma once

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/support/draws.hpp"

namespace npusim::cube_rig {

inline std::string tensor(const std::string& dtype, const Dims& shape) {
  return fmt::format("{}[{}]", dtype, fmt::join(shape, ","));
}

// `more` holds further keys, each after a comma.
inline std::string call(const std::string& op, const std::vector<std::string>& inputs,
                        const std::string& more = "") {
  return fmt::format(R"({{"op": "{}", "in": ["{}"]{}}})", op, fmt::join(inputs, R"(", ")"), more);
}

inline std::string result_key(const std::string& dtype, const Dims& shape) {
  return fmt::format(R"(, "result": "{}")", tensor(dtype, shape));
}

inline std::string drawn_float() { return draws::one_of({"float16", "bfloat16", "float32"}); }

// Small buffers and few cores make small operands take many tiles, loads and turns.
inline RunOptions drawn_cube_chip() {
  const auto setting = [](const char* key, auto value) { return fmt::format("{}={}", key, value); };
  RunOptions options{.settings = {setting("cube.cores", draws::one_of({1, 2, 3})), "vector.cores=6",
                                  setting("cube.l0c_kib", draws::one_of({4, 16, 128})),
                                  setting("cube.l0ab_kib", draws::one_of({4, 64})),
                                  setting("cube.l1_kib", draws::one_of({16, 512})),
                                  setting("ub.kib", draws::one_of({16, 192})), "l2.mib=0.25"},
                     .mode = draws::one_of({LaunchMode::eager, LaunchMode::graph}),
                     .device = {.check = true}};
  RC_LOG() << fmt::format("{} {}\n", fmt::join(options.settings, " "), name_of(*options.mode));
  return options;
}

class CubeTest : public ::testing::Test {
 protected:
  Result run(const std::string& text,
             const RunOptions& options = {.device = {.timing_only = true}}) {
    return runner_.run(parse_workload(text, "case").cases.at(0), options);
  }
  KernelResult last_kernel(const std::string& text) {
    const Result result = run(text);
    EXPECT_EQ(result.error, "") << text;
    return result.kernels.at(result.kernels.size() - 1);
  }

  // The kernel's time, as a multiple of what 24 cubes need for so many 16-bit multiplications.
  double times_the_arithmetic(const std::string& text, double multiplications) {
    const KernelResult kernel = last_kernel(text);
    const double needed = multiplications / 4096;
    double busy = 0;
    for (const CoreCounters& core : kernel.record.cores) {
      busy += static_cast<double>(core.pipes[isa::index_of(isa::Pipe::cube)].busy);
    }
    EXPECT_GE(busy, needed) << text;
    return kernel.us * 1800 / (needed / 24);
  }

  // As a multiple of what HBM needs for so many bytes.
  double times_the_reading(const std::string& text, double bytes) {
    return last_kernel(text).us / (bytes / 1.6e6);
  }

  static auto between(double least, double most) {
    return ::testing::AllOf(::testing::Gt(least), ::testing::Lt(most));
  }

 private:
  Runner runner_;
};

}  // namespace npusim::cube_rig
