// Whole cases through the runner: broken kernels, users' data, and what must not change a cycle.
#include "testbench/run/runner.hpp"
#include "testbench/run/dump.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "base/output_file.hpp"
#include "host_rt/kernel_table.hpp"
#include "kernels/lib/tile_io.hpp"
#include "kernels/operator.hpp"
#include "testbench/reference/definition.hpp"
#include "testbench/run/batch.hpp"
#include "testbench/run/bound.hpp"
#include "testbench/run/host_memory.hpp"
#include "testbench/workload/npy.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/host_rt/planners/random_requests.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const RunOptions with_check{.device = {.check = true}};

Case case_from(const std::string& line) { return parse_workload(line, "cases").cases.at(0); }

TEST(Runner, AnOperatorWhoseShapeIsNotItsReferencesMismatchesEvenWithoutBytes) {
  Operator total = find_operator("ReduceSum");
  total.name = total.kernels.at(0).name = "Total";
  register_operator(total);
  reference::register_reference("Total", [](const op::Named& op) {
    return reference::view_of(op.input(), dense_view(op.input()));
  });
  const Result result =
      Runner().run(case_from(R"({"op": "Total", "dtype": "float32", "input": [4, 8]})"),
                   {.device = {.timing_only = true}});
  EXPECT_EQ(result.status, Status::mismatch);
  EXPECT_THAT(result.error, HasSubstr("its reference's [4, 8]"));
}

void register_copy_of_reduce_sum(const std::string& name, const std::string& attribute) {
  Operator copy = find_operator("ReduceSum");
  copy.name = copy.kernels.at(0).name = name;
  copy.parameters.push_back(attribute_parameter(attribute, std::int64_t{0}));
  register_operator(copy);
}

TEST(Runner, AParameterCannotPassForTheWeightOfItsCase) {
  register_copy_of_reduce_sum("Counted", "count");
  const Result result = Runner().run(
      case_from(R"({"op": "Counted", "dtype": "float32", "input": [4], "count": 9})"), {});
  EXPECT_EQ(result.status, Status::error);
  EXPECT_THAT(result.error, HasSubstr("Counted must rename its parameter count"));
}

TEST(Runner, AReferenceNeedsValuesAndCannotReplaceAnother) {
  register_copy_of_reduce_sum("Valueless", "unused");
  const auto shapes_alone = [](const op::Named& op) {
    return reference::Definition{{op.input()}, output_shape(op)};
  };
  reference::register_reference("Valueless", shapes_alone);
  const Result result = Runner().run(
      case_from(R"({"op": "Valueless", "dtype": "float32", "input": [4, 8], "unused": 1})"), {});
  EXPECT_THAT(result.error, HasSubstr("the reference of Valueless gives no values"));
  EXPECT_THROW(reference::register_reference("MatMul", shapes_alone), Error);
}

TEST(Runner, AUsersOperatorTakesTheNameOfAStockOneThatIsWrittenWithIn) {
  ASSERT_TRUE(Runner().run(case_from(R"({"op": "Softplus", "in": ["float32[4,8]"]})"), {}).ok());
  const auto replace_softplus = [] {
    Operator mine = find_operator("ReduceSum");
    mine.name = mine.kernels.at(0).name = "Softplus";
    register_operator(mine);
    reference::register_reference("Softplus", [](op::Named op) {
      op.name = "ReduceSum";
      return reference::definition_of(op);
    });
    const Result result =
        Runner().run(case_from(R"({"op": "Softplus", "dtype": "float32", "input": [4, 8]})"), {});
    std::_Exit(result.ok() && result.output_bytes == 32 ? 0 : 1);
  };
  // In a process of its own, since there is no way back.
  EXPECT_EXIT(replace_softplus(), ::testing::ExitedWithCode(0), "");
}

TEST(Runner, ComputedElementsOverflowAsTheVectorUnitsDo) {
  const auto stored = [](DType dtype, double value) {
    return reference::value_at(*reference::computed(dtype, [=](std::int64_t) { return value; }), 0);
  };
  EXPECT_EQ(stored(DType::float16, 2049), 2048);
  EXPECT_EQ(stored(DType::float32, -1e39), -INFINITY);
  EXPECT_EQ(stored(DType::int32, 0x1p31 + 5), -0x1p31 + 5);
}

// Stands in for TensorMove, and copies 100 bytes of int16 through the buffer.
class BrokenKernel : public ::testing::Test {
 protected:
  void TearDown() override { unregister_kernel("TensorMove"); }

  static isa::Bursts burst(std::int64_t bytes) { return {.bytes = bytes, .unaligned = true}; }

  Result run_with(const isa::KernelFunction& store, const RunOptions& options = with_check) {
    const auto program = [store](isa::Core& core) {
      core.issue(isa::Load{.src = core.argument(0), .bursts = burst(100)});
      core.barrier_all();
      store(core);
      core.barrier_all();
    };
    register_kernel({.name = "TensorMove",
                     .tile = [](const TilingRequest&) { return Tiling{}; },
                     .variants = {{.vector = program}}});
    return runner_.run(move_, options);
  }

  static isa::KernelFunction storing(std::int64_t bytes) {
    return [bytes](isa::Core& core) {
      core.issue(isa::Store{.dst = core.argument(1), .bursts = burst(bytes)});
    };
  }

  // A right result, and then two bytes too many somewhere else.
  static isa::KernelFunction straying(std::int64_t slot, std::int64_t offset_bytes) {
    return [=](isa::Core& core) {
      storing(100)(core);
      core.barrier_all();
      core.issue(isa::Store{.dst = core.argument(slot) + offset_bytes, .bursts = burst(2)});
    };
  }

  void expect_the_next_case_to_run_normally() {
    unregister_kernel("TensorMove");
    const Result next = runner_.run(move_, with_check);
    EXPECT_EQ(next.verified, true) << next.error;
    EXPECT_EQ(next.total_us, Runner().run(move_, with_check).total_us);
  }

  Runner runner_;
  Case move_ = case_from(R"({"op": "TensorMove", "dtype": "int16", "input": [5, 10]})");
};

TEST_F(BrokenKernel, ATileMoveIsBlamedOnItsCaller) {
  const Result result = run_with([](isa::Core& core) {
    const kernels::MoveRules rules;
    kernels::store_tile({core, rules}, 0, core.argument(1), kernels::Box(64 * kib));
  });
  EXPECT_THAT(result.error, AllOf(HasSubstr("Store("), HasSubstr("at runner_test.cpp:")));
}

TEST_F(BrokenKernel, PassesWhileItIsNotBroken) {
  const Result result = run_with(storing(100));
  EXPECT_EQ(result.verified, true) << result.error;
}

TEST_F(BrokenKernel, AShortTailIsAMismatchWithCoordinatesAndValues) {
  const Result result = run_with(storing(96));
  EXPECT_EQ(result.status, Status::mismatch);
  EXPECT_EQ(result.verified, false);
  EXPECT_THAT(result.error, AllOf(HasSubstr("line 1"), HasSubstr("2 wrong elements"),
                                  HasSubstr("at [4, 8], should be"), HasSubstr("(0xcdcd)")));
}

TEST_F(BrokenKernel, AWrongWriteNamesItsInstruction) {
  EXPECT_THAT(run_with(straying(1, 24)).error,
              AllOf(HasSubstr("at [1, 2]"), HasSubstr("written by"), HasSubstr("runner_test.cpp")));
}

TEST_F(BrokenKernel, AWriteIntoSpareBytesOrTheSourceIsAMismatch) {
  const Result spare = run_with(straying(1, 110), {});
  EXPECT_EQ(spare.status, Status::mismatch);
  EXPECT_THAT(spare.error, HasSubstr("at storage index 55, past the end"));

  for (const bool transfers : {false, true}) {
    const Result source = run_with(straying(0, 40), {.transfers = transfers});
    EXPECT_EQ(source.status, Status::mismatch);
    EXPECT_THAT(source.error, HasSubstr("1 element of the source; the first, at storage index 20"));
  }
}

// Three pages, which the memory compares as they fill.
TEST_F(BrokenKernel, APageOfACopyIsJudgedByItsLastBytes) {
  move_ = load_workload("int16[4,1536].clone()").cases.front();
  const auto error_after = [&](const std::vector<std::array<std::int64_t, 3>>& from_to_bytes) {
    const auto copy = [=](isa::Core& core) {
      for (const auto& [from, to, bytes] : from_to_bytes) {
        core.issue(isa::Load{.src = core.argument(0) + from, .bursts = burst(bytes)});
        core.barrier_all();
        core.issue(isa::Store{.dst = core.argument(1) + to, .bursts = burst(bytes)});
        core.barrier_all();
      }
    };
    return run_with(copy, {}).error;
  };
  constexpr std::array<std::int64_t, 3> all{0, 0, 12288};
  EXPECT_EQ(error_after({all}), "");
  EXPECT_EQ(error_after({{2, 0, 8192}, all}), "");
  EXPECT_THAT(error_after({all, {0, 6146, 2}}),
              HasSubstr("1 wrong element in the result; the first, at [2, 1]"));
  EXPECT_THAT(error_after({{0, 0, 4096}, {8192, 8192, 4096}}), HasSubstr("2048 wrong elements"));
  EXPECT_THAT(error_after({{0, 0, 4094}, {0, 0, 2}, {4096, 4096, 8192}}),
              HasSubstr("1 wrong element"));
}

TEST_F(BrokenKernel, AFaultLeavesTheNextCaseAlone) {
  EXPECT_EQ(run_with(straying(1, 400)).status, Status::fault);
  expect_the_next_case_to_run_normally();
}

TEST_F(BrokenKernel, ADeadlockLeavesTheNextCaseAlone) {
  const Result result =
      run_with([](isa::Core& core) { core.wait_flag(isa::Pipe::vector, isa::Pipe::mte3, 1); });
  EXPECT_EQ(result.status, Status::fault);
  EXPECT_THAT(result.error, HasSubstr("MTE3"));
  expect_the_next_case_to_run_normally();
}

TEST(Runner, APlanThatWronglySkipsTheCopyIsAMismatch) {
  const Plan nothing;
  const Case turned = case_from(R"({"dtype": "int32", "shape": [3, 3], "strides": [1, 3]})");
  EXPECT_NE(Runner().run(turned, {}, {.plan = &nothing}).status, Status::ok);
}

TEST(Runner, EveryOperatorVerifies) {
  const Workload ops = parse_workload(R"(
    {"op": "Transpose", "dtype": "float16", "input": [3, 17, 5], "perm": [2, 0, 1]}
    {"op": "Slice", "dtype": "int8", "input": [9, 33], "offsets": [1, 2], "size": [7, 29]}
    {"op": "StridedSlice", "dtype": "int64", "input": [9, 8], "begin": [8, 1], "end": [0, 99], "step": [-3, 2]}
    {"op": "BroadcastTo", "dtype": "float32", "input": [5, 1], "output": [2, 5, 7]}
    {"op": "AsStrided", "dtype": "int16", "input": [99], "size": [4, 6], "strides": [-2, 3], "offset": 9}
    {"op": "Cast", "dtype": "float32", "input": [301], "to_dtype": "int8"}
    {"op": "TransData", "dtype": "float16", "input": [19, 21], "output": [2, 2, 16, 16], "format": "ND", "to_format": "FRACTAL_NZ"}
    {"op": "TransData", "dtype": "float16", "input": [2, 2, 3, 3, 16], "output": [2, 19, 3, 3], "format": "NC1HWC0", "to_format": "NCHW"}
    {"op": "MatMul", "dtype": "float16", "input": [19, 40], "n": 33}
    {"op": "MatMulBiasRelu", "dtype": "float16", "input": [19, 40], "n": 33}
    {"op": "ReduceSum", "dtype": "bfloat16", "input": [900, 7]}
    {"op": "TensorMove", "dtype": "int8", "input": [0]}
  )",
                                      "ops");
  Runner runner;
  for (const Case& item : ops.cases) {
    const Result result = runner.run(item, with_check);
    EXPECT_EQ(result.verified, true) << result.error;
  }
}

TEST(Runner, RandomViewsVerifyAndTakeTheSameTimeWithoutBytes) {
  Runner runner;
  EXPECT_TRUE(rc::check([&] {
    const Case item{.name = "random", .job = random_requests::request(400)};
    RunOptions options = with_check;
    options.planner = random_requests::one_in(2) ? "cann" : "as-strided";
    options.l2 = random_requests::one_in(2) ? L2State::cold : L2State::warm;
    options.transfers = random_requests::one_in(2);
    RC_LOG() << random_requests::describe(*item.request());
    const Result checked = runner.run(item, options);
    RC_LOG() << checked.error;
    RC_ASSERT(checked.ok());
    RC_ASSERT(checked.verified.value());

    options.device = {.timing_only = true, .check = random_requests::one_in(2)};
    const Result timed = runner.run(item, options);
    RC_LOG() << timed.error;
    RC_ASSERT(timed.ok());
    RC_ASSERT(!timed.verified.has_value());
    RC_ASSERT(timed.cycles == checked.cycles);
    RC_ASSERT(timed.total_us == checked.total_us);
  }));
}

TEST(Runner, ShufflingTheCasesChangesNoCycle) {
  std::vector<Case> cases = load_workload("all").cases;
  std::erase_if(cases, [](const Case& item) {
    return byte_size(item.request()->src.view.shape, item.request()->src.dtype) > 64 * kib;
  });
  ASSERT_GT(cases.size(), 10);
  Runner runner;
  const auto times = [&] {
    std::map<std::string, std::pair<Cycles, double>> by_name;
    for (const Case& item : cases) {
      const Result result = runner.run(item, {.device = {.timing_only = true}});
      EXPECT_TRUE(result.ok()) << result.error;
      by_name[item.name] = {result.cycles, result.total_us};
    }
    return by_name;
  };
  const auto in_order = times();
  std::ranges::shuffle(cases, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  EXPECT_EQ(times(), in_order);
}

TEST(Runner, TransfersAddToTheTotalAndACaseChoosesItsChip) {
  const Case item = case_from(
      R"({"dtype": "int8", "shape": [64, 64], "strides": [1, 64], "chip": "910b4", "clock_mhz": 1000})");
  Runner runner;
  const Result plain = runner.run(item, {});
  EXPECT_THAT(plain.chip, ::testing::StartsWith("910b4@"));
  EXPECT_DOUBLE_EQ(plain.device_us, static_cast<double>(plain.cycles) / 1000);
  EXPECT_GT(plain.total_us, plain.device_us);

  const Result moved = runner.run(item, {.transfers = true});
  EXPECT_EQ(moved.kernels.size(), plain.kernels.size());
  EXPECT_GT(moved.total_us, plain.total_us);
}

TEST(Runner, SaysWhenADefaultStorageChangedThePlan) {
  const std::string view = R"({"dtype": "int8", "shape": [4, 8], "strides": [16, 1])";
  EXPECT_THAT(plan_case(case_from(view + "}"), {}).notes,
              ElementsAre(HasSubstr("with \"storage\": 64 it would be Slice")));
  EXPECT_THAT(plan_case(case_from(view + R"(, "storage": 56})"), {}).notes, ElementsAre());
}

TEST(Runner, RefusesWhatTheChipOrTheHostCannotHold) {
  const auto broadcast_of = [](std::int64_t bytes) {
    return case_from(fmt::format(R"({{"dtype": "int8", "shape": [{}], "strides": [0]}})", bytes));
  };
  EXPECT_THAT(Runner().run(broadcast_of(100 * gib), {}).error, HasSubstr("the memory of 910b2"));

#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer cannot work under a limit on data";
#endif
  rlimit before{};
  getrlimit(RLIMIT_DATA, &before);
  const rlimit lowered{.rlim_cur = std::min<rlim_t>(before.rlim_cur, 1 << 30),
                       .rlim_max = before.rlim_max};
  setrlimit(RLIMIT_DATA, &lowered);
  EXPECT_EQ(find_host_shortage(mib, {}), std::nullopt);
  const std::string refusal = find_host_shortage(2 * gib, {}).value_or("");
  setrlimit(RLIMIT_DATA, &before);
  EXPECT_THAT(refusal, HasSubstr("--timing-only"));
}

TEST(HostMemory, FollowsTheBytesTouched) {
  const auto needed = [](const std::string& line, const RunOptions& options = {}) {
    const Case item = case_from(line);
    return host_bytes_needed(item, reference::as_sequence(item), options, chip_for(item, options),
                             0);
  };
  const std::string dense = R"({"dtype": "int32", "shape": [1048576], "strides": [1024]})";
  EXPECT_EQ(needed(dense), 4 * mib);
  EXPECT_EQ(needed(dense, {.device = {.timing_only = true}}), 0);
  EXPECT_GT(needed(dense, with_check), 20 * mib);
  EXPECT_GT(needed(dense, {.transfers = true}), 4 * gib);
  EXPECT_LT(needed(R"({"dtype": "int8", "shape": [8], "strides": [1],
                       "dst": {"shape": [8], "strides": [1000000000]}})"),
            64 * kib);
}

class UserData : public ::testing::Test {
 protected:
  std::string save(const std::string& name, const std::vector<int>& values, const Dims& shape) {
    const auto bytes = std::as_bytes(std::span(values));
    write_file(folder_ / name,
               npy_header(DType::int32, shape) +
                   std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    return folder_ / name;
  }

  std::vector<int> load(const std::string& name) {
    NpyReader file(folder_ / name, DType::int32);
    std::vector<int> values(file.elements());
    file.read(0, std::as_writable_bytes(std::span(values)));
    return values;
  }

  ScratchFolder folder_;
  Case turned_ = case_from(R"({"dtype": "int32", "shape": [3, 2], "strides": [1, 3]})");
};

TEST_F(UserData, IsCopiedDumpedAndComparedWithExpect) {
  turned_.data_path = save("data.npy", {1, 2, 3, 4, 5, 6}, {2, 3});
  turned_.expect_path = save("expect.npy", {1, 4, 2, 5, 3, 6}, {3, 2});
  Runner runner;
  const LockedFile claim = claim_dump_folder(folder_ / "dump");
  EXPECT_EQ(runner.run(turned_, {.dump_folder = folder_ / "dump"}, {.index = 7}).verified, true);
  EXPECT_THAT(load("dump/7.src.npy"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(load("dump/7.out.npy"), ElementsAre(1, 4, 2, 5, 3, 6));

  save("expect.npy", {1, 4, 2, 9, 3, 6}, {3, 2});
  EXPECT_THAT(
      runner.run(turned_, {}).error,
      AllOf(HasSubstr("at [1, 1], should be 9 (0x00000009) but is 5"), HasSubstr("expect.npy")));
}

TEST_F(UserData, OfTheWrongSizeIsABadCase) {
  turned_.data_path = save("data.npy", {1, 2, 3, 4}, {4});
  const Result result = Runner().run(turned_, {});
  EXPECT_EQ(result.status, Status::error);
  EXPECT_THAT(result.error, HasSubstr("holds 4 elements"));
}

TEST_F(UserData, ADumpedDestinationKeepsItsGapsAndServesAsExpect) {
  Case item = case_from(R"({"dtype": "int32", "shape": [2], "strides": [1],
                            "dst": {"shape": [2], "strides": [-2], "offset": 3, "storage": 5}})");
  item.data_path = save("data.npy", {7, 8}, {2});
  ASSERT_TRUE(Runner().run(item, {.dump_folder = folder_.path()}).ok());
  const std::vector<int> before = load("0.dst.npy");
  EXPECT_THAT(load("0.out.npy"), ElementsAre(before[0], 8, before[2], 7, before[4]));
  item.expect_path = folder_ / "0.out.npy";
  EXPECT_EQ(Runner().run(item, {}).verified, true);
}

TEST(Bound, NamesMemoryOnlyWhenThePipeWaitsForIt) {
  TaskRecord record{.kind = abi::TaskKind::kernel, .end = 1000, .cores = {{.active = 950}}};
  const auto bound = [&] { return resource_use(record).front().resource; };
  record.cores[0].pipes[isa::index_of(isa::Pipe::mte2)].busy = 900;
  record.round_trip_cycles = 5000;
  record.hbm_queue_cycles = 2500;
  record.hbm_busy_cycles = 200;
  EXPECT_EQ(bound(), Bound::mte2);
  record.hbm_busy_cycles = 800;
  EXPECT_EQ(bound(), Bound::hbm);
  record.hbm_queue_cycles = 500;
  EXPECT_EQ(bound(), Bound::mte2);
  record.hbm_queue_cycles = 2500;
  record.cores.resize(4);  // idle ones don't hide the wait
  EXPECT_EQ(bound(), Bound::hbm);
  record.cores[0].pipes[isa::index_of(isa::Pipe::vector)].busy = 940;
  EXPECT_EQ(bound(), Bound::vector);
  record.end = 5000;
  EXPECT_EQ(bound(), Bound::launch);
}

TEST(Wire, CarriesJobsAndResultsWhole) {
  Case item = case_from(R"({"dtype": "int8", "shape": [4, 8], "strides": [1, 4], "measured_us": 3,
                            "dst": {"dtype": "float32", "shape": [4, 8], "strides": [9, 1]}})");
  const RunOptions options{.chip = load_chip("310p3"), .settings = {"ub.kib=128"}};
  const Job back = decode_job(encode(Job{item, options, 5}));
  EXPECT_EQ(back.index, 5);
  EXPECT_TRUE(back.item == item);
  EXPECT_TRUE(back.options.chip == options.chip);
  EXPECT_EQ(back.options.settings, options.settings);

  const Result result = Runner().run(item, options);
  const std::string bytes = encode(result);
  const Result decoded = decode_result(bytes);
  EXPECT_TRUE(decoded.plan == result.plan);
  EXPECT_EQ(decoded.verified, true);
  ASSERT_EQ(decoded.kernels.size(), 3);
  EXPECT_EQ(decoded.kernels[2].step, 2);
  EXPECT_EQ(decoded.kernels[2].mean_busy_cycles(isa::Pipe::mte3),
            result.kernels[2].mean_busy_cycles(isa::Pipe::mte3));
  EXPECT_THROW(decode_result(bytes.substr(0, bytes.size() - 1)), Error);
}

}  // namespace
}  // namespace npusim
