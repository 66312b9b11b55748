// The two phases, the workspace, reuse, and copies into views.
#include "tests/host_rt/runtime_support.hpp"

namespace npusim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Executors : public RuntimeFixture {
 protected:
  // [[0, 3], [1, 4], [2, 5]], from `first` on.
  Tensor transposed(std::int32_t first = 0) {
    return device_ints(runtime, {2, 3}, first).with_view({{3, 2}, {1, 3}});
  }

  // The launches of view_copy(x, y), and of what the executor held before.
  std::vector<std::string> view_copy(const Tensor& x, const Tensor& y) {
    executor.view_copy(x, y);
    finish(executor);
    executor = Executor(runtime);
    return launch_names(runtime);
  }

  static Ints storage_of(const Tensor& tensor) {
    return tensor.with_view(dense_view({tensor.layout().storage_elements})).values<std::int32_t>();
  }

  Planner cann = find_planner("cann");
};

TEST_F(Executors, TheFirstPhaseQueuesNothingAndSizesTheWorkspace) {
  const Tensor view = device_ints(runtime, {40, 50}).with_view({{30, 40}, {1, 50}, 2});
  const Tensor dense = executor.keep(executor.contiguous(view, cann));
  EXPECT_TRUE(runtime.stream().idle());
  EXPECT_EQ(executor.workspace_bytes(), allocation_bytes(30 * 40 * 4));

  const Storage workspace = runtime.allocate(2 * executor.workspace_bytes());
  EXPECT_REFUSED(executor.launch(runtime.stream(), workspace.slice(0, 64)), "workspace has 64");
  EXPECT_REFUSED(executor.launch(runtime.stream(), workspace.slice(32, executor.workspace_bytes())),
                 "multiple of 512");
  executor.launch(runtime.stream(), workspace);
  runtime.synchronize();
  EXPECT_THAT(launch_names(runtime), ElementsAre("Slice", "Transpose"));
  const Ints values = dense.values<std::int32_t>();
  for (int i = 0; i < 30 * 40; ++i) ASSERT_EQ(values[i], 2 + i / 40 + i % 40 * 50);
}

TEST_F(Executors, AContiguousViewIsItsOwnResult) {
  const Tensor view = device_ints(runtime, {8}).with_view({{2}, {1}, 3});
  const Tensor result = executor.keep(executor.contiguous(view, cann));
  finish(executor);
  EXPECT_EQ(result.data().address(), view.data().address());
  EXPECT_THAT(launch_names(runtime), IsEmpty());
}

TEST_F(Executors, TheResultKeepsTheSourcesFormats) {
  const Tensor image = runtime.tensor(
      {.shape = {1, 2, 3, 4}, .format = Format::nchw, .origin_format = Format::nchw});
  const Tensor dense = executor.contiguous(image.with_view({{1, 2, 4, 3}, {24, 12, 1, 4}}), cann);
  EXPECT_EQ(dense.descriptor().format, Format::nchw);
  EXPECT_EQ(dense.descriptor().origin_format, Format::nchw);
}

TEST_F(Executors, IntermediatesShareTheWorkspaceWhereLifetimesAllow) {
  constexpr std::int64_t count = 120;
  const op::TensorMove move{{count}};
  const Tensor early = executor.run(move, {device_ints(runtime, {count})});
  Tensor chain = device_ints(runtime, {count}, 500);
  for (int step = 0; step < 6; ++step) chain = executor.run(move, {chain});
  chain = executor.keep(chain);
  const Tensor late = executor.keep(executor.run(move, {early}));
  // `early` lives throughout, while the chain takes turns in two buffers.
  EXPECT_EQ(executor.workspace_bytes(), 3 * 512);
  finish(executor);
  EXPECT_EQ(chain.values<std::int32_t>(), counting(count, 500));
  EXPECT_EQ(late.values<std::int32_t>(), counting(count));
}

TEST_F(Executors, ARepeatedCallReusesPlanAndTilingWithNewAddresses) {
  int plans = 0;
  Planner counted{"counted", "", [&](const CopyRequest& request, const Chip& chip) {
                    ++plans;
                    return cann.plan(request, chip);
                  }};
  const auto first_phase_cycles = [&](std::int32_t first) {
    const Cycles start = runtime.now();
    Executor call(runtime);
    const Tensor dense = call.keep(call.contiguous(transposed(first), counted));
    const Cycles cycles = runtime.now() - start;
    finish(call);
    EXPECT_EQ(dense.values<std::int32_t>().at(1), first + 3);
    return cycles;
  };
  EXPECT_GT(first_phase_cycles(0), 0);
  const Storage moves_the_next_tensors = runtime.allocate(4096);
  EXPECT_EQ(first_phase_cycles(100), 0);
  EXPECT_EQ(plans, 1);
  counted.name = "another";
  first_phase_cycles(0);
  EXPECT_EQ(plans, 2);
  runtime.reset();
  first_phase_cycles(0);
  EXPECT_EQ(plans, 3);
}

TEST_F(Executors, LaunchesTellOfTheirStepAndTiling) {
  const op::Transpose turn{{2, 3}, {1, 0}};
  executor.run(turn, {device_ints(runtime, {2, 3})});
  finish(executor);
  const Launch launch = runtime.take_launches().at(0);
  EXPECT_EQ(launch.info.step, (Step{turn, DType::int32}));
  EXPECT_EQ(launch.record.name, "Transpose");
  EXPECT_NE(launch.info.strategy, "");
}

TEST_F(Executors, TimingOnlyChangesNoAddressAndNoCycle) {
  const auto outcome = [&](const DeviceOptions& options) {
    runtime = Runtime(small_runtime_chip(), {options});
    Executor call(runtime);
    const Tensor dense = call.keep(call.contiguous(transposed(), cann));
    finish(call);
    return std::pair(runtime.now(), dense.storage().address());
  };
  EXPECT_EQ(outcome({.timing_only = true}), outcome({.check = true}));
}

TEST_F(Executors, BadOperandsAreRefusedByName) {
  const op::TensorMove move{{8}};
  const Tensor x = device_ints(runtime, {8});
  const Tensor text({.dtype = DType::string}, runtime.allocate(8));
  EXPECT_REFUSED(executor.run(move, {}), ErrorCode::operator_null, "no input");
  EXPECT_REFUSED(executor.run(move, {x, x}), "takes 1 inputs");
  EXPECT_REFUSED(executor.run(move, {host_ints({8})}), "upload it first");
  EXPECT_REFUSED(executor.run(move, {device_ints(runtime, {7})}), "input 0 of TensorMove: shape");
  EXPECT_REFUSED(executor.run(move, {x}, runtime.tensor({.shape = {8}})), "output 0");
  EXPECT_REFUSED(executor.run(op::Transpose{{2, 4}, {0, 0}}, {x}), "perm");
  EXPECT_REFUSED(executor.run(move, {text}), "string");
  EXPECT_REFUSED(executor.contiguous(text, cann), "string");
  EXPECT_REFUSED(executor.contiguous(x.with_view({{1 << 20, 1 << 20}, {0, 0}}), cann),
                 ErrorCode::out_of_device_memory, "memory");
  EXPECT_REFUSED(executor.run(move, {Executor(runtime).run(move, {x})}), "another Executor");
  finish(executor);
  EXPECT_THAT(launch_names(runtime), IsEmpty());
}

TEST_F(Executors, APlanThatFailsHalfwayAddsNoStep) {
  const Plan plan{.steps = {{op::TensorMove{{6}}, DType::int32},
                            {op::BroadcastTo{{6}, {1LL << 40, 6}}, DType::int32},
                            {op::TensorMove{{6}}, DType::int32}}};
  EXPECT_REFUSED(executor.contiguous(transposed(), plan), "memory");
  EXPECT_EQ(executor.workspace_bytes(), 0);
}

TEST_F(Executors, ViewCopyRefusesEachWithItsOwnMessage) {
  const Tensor x = device_ints(runtime, {4});
  const auto ints = [&](const Dims& shape, Format format = Format::nd) {
    return runtime.tensor({.dtype = DType::int32, .shape = shape, .format = format});
  };
  EXPECT_REFUSED(executor.view_copy(x, executor.intermediate(x.descriptor())), "workspace");
  EXPECT_REFUSED(executor.view_copy(x, runtime.tensor({.shape = {4}})), "equal types");
  EXPECT_REFUSED(executor.view_copy(ints({4}, Format::nchw), ints({4})), "format NCHW");
  EXPECT_REFUSED(executor.view_copy(x, ints({2, 4})), "equal shapes");
  EXPECT_REFUSED(executor.view_copy(x, ints({4}).with_view({{4}, {0}})), "twice");
  EXPECT_THAT(view_copy(x, ints({4}, Format::nchw)), ElementsAre("TensorMove"));
  EXPECT_THAT(view_copy(device_ints(runtime, {1, 1}), ints({})), ElementsAre("TensorMove"));
}

TEST_F(Executors, ViewCopyPicksItsStepByTheLayouts) {
  const Tensor x = device_ints(runtime, {3, 2});
  const Tensor y = device_ints(runtime, {8}, 100);
  EXPECT_THAT(view_copy(x, x), IsEmpty());
  EXPECT_THAT(view_copy(x, y.with_view(dense_view({3, 2}, 1))), ElementsAre("TensorMove"));
  EXPECT_THAT(storage_of(y), ElementsAre(100, 0, 1, 2, 3, 4, 5, 107));
  EXPECT_THAT(view_copy(x, y.with_view({{3, 2}, {1, 3}, 1})), ElementsAre("Transpose"));
  EXPECT_THAT(storage_of(y), ElementsAre(100, 0, 2, 4, 1, 3, 5, 107));
  EXPECT_THAT(view_copy(x, y.with_view({{3, 2}, {3, 1}})), ElementsAre("ViewCopy"));
  EXPECT_THAT(storage_of(y), ElementsAre(0, 1, 2, 2, 3, 3, 4, 5));
}

TEST_F(Executors, ViewCopyMovesThePaddingOfAPrivateFormat) {
  const Descriptor blocked{.dtype = DType::int32,
                           .shape = {1, 1, 16, 8},
                           .format = Format::fractal_nz,
                           .origin_shape = Dims{3, 5}};
  const Tensor y = runtime.tensor(blocked);
  view_copy(Tensor(blocked, device_ints(runtime, {128}).storage()), y);
  EXPECT_EQ(y.values<std::int32_t>(), counting(128));
}

TEST_F(Executors, AWorkspaceResultIsWrittenStraightIntoTheOutput) {
  const Tensor y = device_ints(runtime, {8}, 100).with_view(dense_view({3, 2}, 1));
  EXPECT_THAT(view_copy(executor.contiguous(transposed(), cann), y), ElementsAre("Transpose"));
  EXPECT_THAT(storage_of(y), ElementsAre(100, 0, 3, 1, 4, 2, 5, 107));
}

TEST_F(Executors, WithoutUnalignedMovesOnlyIfTheOutputEndsWithItsStorage) {
  runtime = Runtime(small_runtime_chip("910a"), {.device = {.check = true}});
  executor = Executor(runtime);
  const Tensor y = device_ints(runtime, {7}, 100);
  EXPECT_THAT(view_copy(executor.contiguous(transposed(), cann), y.with_view(dense_view({3, 2}))),
              ElementsAre("Transpose", "DeviceCopy"));
  EXPECT_THAT(storage_of(y), ElementsAre(0, 3, 1, 4, 2, 5, 106));
  EXPECT_THAT(
      view_copy(executor.contiguous(transposed(), cann), y.with_view(dense_view({3, 2}, 1))),
      ElementsAre("Transpose"));
  EXPECT_THAT(storage_of(y), ElementsAre(0, 0, 3, 1, 4, 2, 5));
}

TEST_F(Executors, AProducerThatReadsTheOutputDoesNotWriteIntoIt) {
  const Tensor x = transposed();
  EXPECT_THAT(view_copy(executor.contiguous(x, cann), x.with_view(dense_view({3, 2}))),
              ElementsAre("Transpose", "TensorMove"));
  EXPECT_THAT(storage_of(x), ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST_F(Executors, AResultAndItsCopyStayApartWhenEitherIsWrittenLater) {
  const Ints turned{0, 3, 1, 4, 2, 5};
  const Tensor other = device_ints(runtime, {3, 2}, 50);
  const Tensor y = device_ints(runtime, {3, 2});
  const Tensor z = device_ints(runtime, {3, 2});
  Tensor x = executor.contiguous(transposed(), cann);
  executor.view_copy(x, y);
  executor.copy(y, other, cann);
  view_copy(x, z);
  EXPECT_EQ(storage_of(y), counting(6, 50));
  EXPECT_EQ(storage_of(z), turned);

  x = executor.contiguous(transposed(), cann);
  executor.view_copy(x, y);
  executor.copy(x, other, cann);
  view_copy(x, z);
  EXPECT_EQ(storage_of(y), turned);
  EXPECT_EQ(storage_of(z), counting(6, 50));
}

TEST_F(Executors, OfTwoResultsCopiedToOneOutputTheLaterCopyWins) {
  const Tensor y = device_ints(runtime, {3, 2});
  for (const int last : {0, 1}) {
    const std::vector results{executor.contiguous(transposed(0), cann),
                              executor.contiguous(transposed(100), cann)};
    executor.view_copy(results[1 - last], y);
    view_copy(results[last], y);
    EXPECT_EQ(storage_of(y).front(), 100 * last);
  }
}

TEST_F(Executors, AnOverlappingCopyReadsItsSourceFirst) {
  constexpr std::int64_t count = 50000;
  const Tensor both = device_ints(runtime, {count + 1});
  executor.copy(both.with_view(dense_view({count}, 1)), both.with_view(dense_view({count})), cann);
  finish(executor);
  Ints expected = counting(count + 1, -1);
  expected[0] = 0;
  EXPECT_EQ(storage_of(both), expected);
}

TEST_F(Executors, ACopyCastsAndBroadcasts) {
  const Tensor dst = runtime.tensor({.dtype = DType::int16, .shape = {2, 3}});
  executor.copy(dst, device_ints(runtime, {6}).with_view({{3}, {-2}, 5}), cann);
  finish(executor);
  EXPECT_THAT(dst.values<std::int16_t>(), ElementsAre(5, 3, 1, 5, 3, 1));
}

TEST_F(Executors, AnElementWiseResultLandsInAPermutedOutputWithoutAnyCopy) {
  const Tensor y = runtime.tensor({.shape = {2, 3}}).with_view({{3, 2}, {1, 3}});
  const Tensor result =
      executor.run(op::Cast{{6}, DType::float32}, {pick_as_contiguous(transposed())});
  EXPECT_REFUSED(executor.review_to_output(result, y.with_view({{2}, {2}})), "not dense");
  EXPECT_REFUSED(executor.review_to_output(result, executor.intermediate({.shape = {6}})),
                 "review_to_output cannot write to a tensor in the workspace");
  executor.review_to_output(result, y);
  EXPECT_EQ(executor.workspace_bytes(), 0);
  finish(executor);
  EXPECT_THAT(launch_names(runtime), ElementsAre("Cast"));
  EXPECT_THAT(pick_as_contiguous(y).values<float>(), ElementsAre(0, 1, 2, 3, 4, 5));
}

}  // namespace
}  // namespace npusim
