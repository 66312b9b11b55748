// The vendor's kernels from plan to checked bytes: on any chip, and at times that have a cause.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/support/draws.hpp"

namespace npusim {
namespace {

using draws::between;
using draws::one_of;

RunOptions drawn_conditions() {
  const auto setting = [](const char* key, auto value) { return fmt::format("{}={}", key, value); };
  RunOptions options{
      .chip = load_chip(one_of({"910b2", "910b2", "910a", "310p3"})),
      .settings = {setting("vector.cores", one_of({1, 2, 3, 7})), "cube.cores=0",
                   setting("ub.kib", one_of({16, 17, 48, 192, 192, 2048})),
                   setting("dma.max_dims", one_of({2, 2, 3, 5})), "link.small_copy_bytes=64"},
      .mode = one_of({LaunchMode::eager, LaunchMode::graph}),
      .device = {.check = true}};
  RC_LOG() << options.chip->name << ' ' << name_of(*options.mode);
  for (const std::string& each : options.settings) RC_LOG() << ' ' << each;
  return options;
}

Dims drawn_shape(std::int64_t most_elements) {
  Dims shape;
  for (std::int64_t axis = 0, rank = between(1, 5); axis < rank; ++axis) {
    const std::int64_t extent =
        std::min(one_of({between(1, 5), between(1, 70), 16 * between(1, 8), between(1, 3000)}),
                 most_elements);
    shape.insert(shape.begin() + between(0, axis), extent);
    most_elements /= extent;
  }
  return shape;
}

Dims drawn_order(std::size_t rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t k = 1; k < std::ssize(order); ++k) std::swap(order[k], order[between(0, k)]);
  return order;
}

Dims mapped(Dims dims, const auto& change) {
  std::ranges::transform(dims, dims.begin(), change);
  return dims;
}

Op drawn_op(const Dims& shape) {
  const auto sometimes = [](std::int64_t value, std::int64_t otherwise) {
    return between(0, 1) == 0 ? value : otherwise;
  };
  const Dims first =
      mapped(shape, [&](auto extent) { return sometimes(between(0, extent - 1), 0); });
  Dims size = shape;
  for (std::size_t k = 0; k < size.size(); ++k) {
    size[k] = sometimes(between(1, shape[k] - first[k]), shape[k] - first[k]);
  }
  const auto any_step = [&](auto) { return one_of<std::int64_t>({1, 1, 2, 3, 40, -1}); };
  const auto any_stride = [&](auto) {
    return one_of<std::int64_t>({0, 1, 2, between(1, 40), between(1, 3000)});
  };
  switch (between(0, 6)) {
    case 0: return op::Slice{shape, first, size};
    case 1: return op::StridedSlice{shape, first, shape, mapped(shape, any_step)};
    case 2: return op::BroadcastTo{mapped(shape, [&](auto n) { return sometimes(n, 1); }), shape};
    case 3: return op::AsStrided{shape, mapped(shape, any_stride), between(0, 9)};
    case 4: return op::TensorMove{shape};
    default: return op::Transpose{shape, drawn_order(shape.size())};
  }
}

// Rows with gaps between them, at times transposed.
CopyRequest drawn_scatter(const Dims& shape, DType dtype) {
  View dst{shape, Dims(shape.size()), between(0, 9)};
  Dims order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::int64_t stride = one_of({1, 1, 2, 9});
  for (const std::int64_t axis : between(0, 3) == 0 ? drawn_order(shape.size()) : order) {
    dst.strides[axis] = stride;
    stride = stride * shape[axis] + one_of({0, 0, 1, 32});
  }
  return {{dtype, dense_view(shape), element_count(shape)},
          TensorLayout{dtype, dst, least_storage(dst) + 40}};
}

// The 950, or a chip with some of its features.
RunOptions drawn_950_conditions() {
  RunOptions options = drawn_conditions();
  options.chip = load_chip("950pr");
  options.settings.emplace_back("ub.reserved_bytes=256");
  for (const char* lack : {"dma.has_loops=false", "vector.has_register_gather=false",
                           "simt.threads=0", "l2.sectored=false"}) {
    if (between(0, 3) != 0) continue;
    options.settings.emplace_back(lack);
    RC_LOG() << ' ' << lack;
  }
  return options;
}

bool are_exact(RunOptions (*conditions)()) {
  Runner runner;
  return rc::check([&] {
    const RunOptions options = conditions();
    for (int each = 0; each < 4; ++each) {
      using enum DType;
      const DType dtype = one_of({uint8, float16, float32, int64, complex128});
      const Dims shape = drawn_shape(one_of({300, 3000, 40000}) / element_bytes(dtype));
      Case item{.name = "drawn", .job = drawn_scatter(shape, dtype)};
      if (each > 0) item.job = Step{drawn_op(shape), dtype};
      if (each > 0 && std::holds_alternative<op::AsStrided>(item.step()->op)) {
        item.op_input_elements = input_shapes(item.step()->op).front().front();
      }
      RC_LOG() << '\n' << dtype_name(dtype) << format_dims(shape) << " in case " << each;
      const Result result = runner.run(item, options);
      RC_ASSERT(result.error == std::string());
      RC_ASSERT(result.verified == true);
    }
  });
}

TEST(VendorKernels, AreExactOnEveryChip) { EXPECT_TRUE(are_exact(drawn_conditions)); }

TEST(VendorKernels, AreExactWithAnyOfThe950sFeatures) {
  EXPECT_TRUE(are_exact(drawn_950_conditions));
}

TEST(VendorKernels, TakeEmptyTensorsAndWhatTheCoresRefuse) {
  const View interleaved{{3, 2}, {2, 3}};
  const std::vector<Case> cases{
      {.job = Step{op::Transpose{{4, 0, 3}, {2, 1, 0}}, DType::float16}},
      {.job = Step{op::StridedSlice{{40, 90}, {39, 1}, {0, 99}, {-2, 3}}, DType::float32}},
      {.job = CopyRequest{{DType::complex128, {{50, 7}, {2, 1}, 3}, 108}}},
      {.job = CopyRequest{{DType::uint8, dense_view({3, 2}), 6},
                          TensorLayout{DType::uint8, interleaved, 8}}}};
  Runner runner;
  for (const char* preset : {"910b2", "910a", "310p3", "950pr"}) {
    for (const Case& item : cases) {
      const Result result =
          runner.run(item, {.chip = load_chip(preset), .device = {.check = true}});
      EXPECT_EQ(result.error, "") << preset;
      EXPECT_EQ(result.verified, true) << preset;
    }
  }
}

class Causes : public ::testing::Test {
 protected:
  KernelResult kernel(const std::string& text, RunOptions options = {}) {
    options.device.timing_only = true;
    const Case item = text.starts_with('{') ? parse_workload(text, "case").cases.at(0)
                                            : load_workload(text).cases.at(0);
    return runner_.run(item, options).kernels.at(0);
  }

  Runner runner_;
};

TEST_F(Causes, WarmCodeSavesTheFetchOfEveryKernel) {
  for (const char* planner : {"cann", "as-strided", "fused"}) {
    const KernelResult cold = kernel("float16[512,512].t()", {.planner = planner});
    const KernelResult warm =
        kernel("float16[512,512].t()", {.planner = planner, .code = CodeState::warm});
    EXPECT_GT(cold.fetch_us, 0) << planner;
    EXPECT_EQ(warm.fetch_us, 0) << planner;
    EXPECT_LT(warm.us, cold.us) << planner;
  }
}

TEST_F(Causes, TransposeWaitsForItsTilingInMte2UnlessAGraphHoldsIt) {
  const KernelResult eager = kernel("int64[32,5].t()");
  const KernelResult graph = kernel("int64[32,5].t()", {.mode = LaunchMode::graph});
  EXPECT_EQ(eager.bound, Bound::tiling);
  EXPECT_GT(eager.mean_busy_cycles(isa::Pipe::mte2), eager.mean_busy_cycles(isa::Pipe::scalar));
  EXPECT_EQ(graph.record.argument_turns.requests, 48);
  EXPECT_LT(graph.us, eager.us / 2);
}

TEST_F(Causes, EachInstructionOfATilePaysForItsOperands) {
  const auto paying = [&](const std::string& text) {
    const auto scalar_cycles = [&](const char* setting) {
      return kernel(text, {.settings = {setting}}).mean_busy_cycles(isa::Pipe::scalar);
    };
    return scalar_cycles("scalar.operand_cycles=20") - scalar_cycles("scalar.operand_cycles=19");
  };
  // A load, a cast and a store.
  EXPECT_EQ(paying(R"({"op": "Cast", "dtype": "int8", "to_dtype": "int32", "input": [64]})"), 3);
  // Two loads into L1, two into L0, the product and its store.
  EXPECT_EQ(paying(R"({"op": "MatMul", "dtype": "float16", "input": [16, 16], "n": 16})"), 6);
}

TEST_F(Causes, LoadsOfMoreAxesHelpATransposeOfShortRows) {
  const std::string view = "float16[16,512,72].permute(1,0,2)";
  EXPECT_LT(kernel(view, {.settings = {"dma.max_dims=5"}}).us, 0.9 * kernel(view).us);
}

TEST_F(Causes, ALargerOrWarmerL2NeverSlowsAView) {
  const std::string view = "float16[1024,1024].t()";
  double before = kernel(view, {.settings = {"l2.mib=0.5"}}).us;
  for (const char* size : {"l2.mib=1", "l2.mib=3", "l2.mib=3.03", "l2.mib=192"}) {
    const double cold = kernel(view, {.settings = {size}}).us;
    EXPECT_LE(cold, 1.01 * before) << size;
    EXPECT_LE(kernel(view, {.settings = {size}, .l2 = L2State::warm}).us, 1.01 * cold) << size;
    before = cold;
  }
}

TEST_F(Causes, TheAiCpuTakesItsStartAndATimeForEachElement) {
  const KernelResult turned = kernel("float64[100,250].t()");
  EXPECT_EQ(turned.unit, Unit::ai_cpu);
  EXPECT_NEAR(turned.us, 80 + 100 * 250 * 0.004, 0.01);
  const std::string framed =
      R"({"view": "float16[64,28,28]", "dst": "float16[64,30,30][:,1:29,1:29]"})";
  EXPECT_EQ(kernel(framed).unit, Unit::ai_cpu);
  EXPECT_EQ(kernel(framed, {.planner = "fused"}).unit, Unit::vector);
  EXPECT_EQ(kernel(R"({"view": "float16[4096]", "dst": "float16[4096]"})").unit, Unit::dma);
}

}  // namespace
}  // namespace npusim
