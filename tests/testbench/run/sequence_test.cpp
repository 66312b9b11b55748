// Sequences through the runner: what carries over, what orders streams, and what is checked.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "testbench/run/runner.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/workload.hpp"
#include "tests/support/draws.hpp"

namespace npusim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const RunOptions times_alone{.device = {.timing_only = true}};
const RunOptions all_checks{.device = {.check = true}};

Case sequence_of(std::string_view tensors, std::string_view entries) {
  const std::string text =
      fmt::format(R"({{"tensors": {{{}}}, "sequence": [{}]}})", tensors, entries);
  return parse_workload(text, "cases").cases.at(0);
}

Result run_sequence(std::string_view tensors, std::string_view entries, const RunOptions& options) {
  Result result = Runner().run(sequence_of(tensors, entries), options);
  EXPECT_EQ(result.error, "");
  return result;
}

std::vector<std::string> kernels_of(const Result& result) {
  std::vector<std::string> names;
  for (const KernelResult& kernel : result.kernels) names.push_back(kernel.op);
  return names;
}

TEST(Sequence, OneCopyTakesTheCyclesOfTheLoneCase) {
  for (const L2State l2 : {L2State::cold, L2State::warm}) {
    RunOptions options = times_alone;
    options.l2 = l2;
    const Result lone =
        Runner().run(load_workload("float16[512,600][:, :400].t()").cases[0], options);
    const Result one =
        run_sequence(R"("x": "float16[512,600]")", R"j({"copy": "x[:, :400].t()"})j", options);
    EXPECT_EQ(one.cycles, lone.cycles);
    EXPECT_EQ(one.total_us, lone.total_us);
  }
}

TEST(Sequence, ACopyFindsWhatItsProducerLeftInL2) {
  RunOptions options = times_alone;
  options.settings = {"l2.mib=8"};
  const auto copy_after = [&](std::string_view between) {
    return run_sequence(R"("x": "float16[4096,256]", "big": "float16[16777216]")",
                        fmt::format(R"({{"out": "y", "op": "Neg", "in": ["x"]}}, {}
                                       {{"copy": "y[:, :128]"}})",
                                    between),
                        options)
        .kernels.back();
  };
  EXPECT_EQ(copy_after("").record.reads.hbm_bytes, 0);
  EXPECT_EQ(copy_after(R"({"op": "Neg", "in": ["big"]},)").record.reads.hbm_bytes, 2 * mib);
}

TEST(Sequence, ASecondLaunchFindsItsCode) {
  const Result result = run_sequence(R"("x": "float16[64,64]")",
                                     R"j({"repeat": 2, "sequence": [{"copy": "x.t()"}]})j", {});
  EXPECT_GT(result.kernels.at(0).fetch_us, 1);
  EXPECT_LT(result.kernels.at(1).fetch_us, result.kernels.at(0).fetch_us / 2);
}

TEST(Sequence, StridedOperandsAreCopiedOnceAndCountAsCopies) {
  const Result result = run_sequence(
      R"("x": "float32[64,48]", "y": "float32[48,128]")",
      R"j({"op": "Mul", "in": ["x.t()", "x.t()"], "into": "y[:, ::2]", "line": "m.py:3"},
          {"op": "Relu", "in": ["y"], "into": "y"})j",
      all_checks);
  EXPECT_THAT(kernels_of(result), ElementsAre("Transpose", "Mul", "ViewCopy", "Relu"));
  EXPECT_NEAR(result.copy_us, result.kernels[0].us + result.kernels[2].us, 1e-9);
  EXPECT_EQ(result.origins.at(result.kernels[2].step).from.line, "m.py:3");
  EXPECT_EQ(result.verified, true);
}

TEST(Sequence, AnOperatorNeverOverwritesWhatItHasYetToRead) {
  const Result result =
      run_sequence(R"("x": "float32[300000]")",
                   R"({"op": "Neg", "in": ["x[:-8]"], "into": "x[8:]"})", all_checks);
  EXPECT_THAT(kernels_of(result), ElementsAre("Neg", "TensorMove"));
}

TEST(Sequence, ACopyOfADenseTensorIsANewOne) {
  const Result result = run_sequence(R"("x": "int32[64]", "z": "int32[64]")",
                                     R"j({"copy": "x", "out": "y"}, {"copy": "z", "into": "x"},
                                         {"copy": "y.view(int8)[1::2]"})j",
                                     all_checks);
  EXPECT_EQ(result.kernels.at(0).record.writes.bytes, 256);
}

TEST(Sequence, StreamsOverlapUnlessOneWritesWhatTheOtherUses) {
  const auto gap_cycles = [](std::string_view second) {
    const Result result = run_sequence(
        R"("x": "float64[256,256]", "z": "float64[8]")",
        fmt::format(R"j({{"copy": "x.t()", "out": "y"}}, {{"stream": 1, {}}})j", second),
        all_checks);
    EXPECT_EQ(result.kernels.at(1).record.stream, 1);
    return result.kernels.at(1).record.start - result.kernels.at(0).record.end;
  };
  EXPECT_LT(gap_cycles(R"("copy": "x[0]")"), 0);
  EXPECT_GE(gap_cycles(R"("copy": "y[0]")"), 0);
  EXPECT_GE(gap_cycles(R"("copy": "z", "into": "x[0, :8]")"), 0);
}

TEST(Sequence, KernelsWhoseBlocksMeetDoNotDeadlockEachOther) {
  RunOptions options = times_alone;
  options.settings = {"vector.cores=4", "host.launch_us=0", "host.tiling_us=0"};
  // The third takes the two cores that are free, and the first two leave theirs to the fourth.
  const std::string meets =
      R"("op": "SliceTranspose", "in": ["x"], "offsets": [0, 0], "size": [512, 512], "perm": [1, 0])";
  run_sequence(R"("x": "float16[512,512]")",
               fmt::format(R"({{"op": "Neg", "in": ["x[0, :8]"]}},
                              {{"op": "Neg", "in": ["x[0]"], "stream": 1}},
                              {{{0}, "stream": 2}}, {{{0}}})",
                           meets),
               options);
}

TEST(Sequence, MemoryIsUsedAgainAfterATensorsLastUse) {
  RunOptions options = times_alone;
  options.settings = {"hbm.gib=1"};
  constexpr std::string_view tensors = R"("x": "int8[419430400]", "small": "int8[8]")";
  constexpr std::string_view chain = R"({"repeat": 4, "sequence": [
      {"op": "Unknown", "in": ["x[:8]"], "result": "int8[8]"},
      {"empty": "int8[419430400]", "out": "y"}, {"copy": "x[:8]", "into": "y[:8]"},
      {"empty": "int8[419430400]", "out": "x"}, {"copy": "y[:8]", "into": "x[:8]"}]})";
  EXPECT_LT(run_sequence(tensors, chain, options).peak_bytes, 801 * mib);

  const Result full = Runner().run(sequence_of(tensors, R"(
      {"empty": "int8[419430400]", "out": "y"}, {"copy": "x[:8]", "into": "y[:8]"},
      {"empty": "int8[419430400]", "out": "z"}, {"copy": "y[:8]", "into": "z[:8]", "line": "m.py:9"},
      {"copy": "x[:8]"})"),
                                   options);
  EXPECT_EQ(full.status, Status::error);
  EXPECT_THAT(full.error, HasSubstr("sequence[3] (m.py:9): tensor z does not fit the memory"));
}

TEST(Sequence, AWrongCopyIsFoundAfterZerosOrNaNsAndThoughItsResultIsLongGone) {
  register_planner({"unturned", "", [](const CopyRequest& request, const Chip&) {
                      return Plan{
                          .steps = {{op::TensorMove{request.src.view.shape}, request.src.dtype}}};
                    }});
  RunOptions options;
  options.planner = "unturned";
  for (const char* producer :
       {R"({"op": "Unknown", "in": ["x"], "result": "float16[32,32]", "out": "x"})",
        R"({"op": "Unknown", "in": ["z"], "result": "float16[32,32]", "into": "x"})",
        R"({"op": "Muls", "in": ["z"], "value": 0, "out": "z"},
           {"op": "RealDiv", "in": ["z", "z"], "out": "x"})"}) {
    const std::string entries = fmt::format(R"j({},
        {{"op": "Unknown", "in": ["x.t()"], "result": "float16[1]", "line": "m.py:7"}},
        {{"op": "Neg", "in": ["x"]}})j",
                                            producer);
    const Result result = Runner().run(
        sequence_of(R"("x": "float16[32,32]", "z": "float16[32,32]")", entries), options);
    EXPECT_EQ(result.status, Status::mismatch) << producer;
    EXPECT_THAT(result.error, AllOf(HasSubstr("] (m.py:7): "), HasSubstr("wrong elements")));
  }
  // Other tests try every planner that the process knows.
  register_planner({"unturned", "", find_planner("cann").plan});
}

TEST(Sequence, SmallWritesIntoAHugeTensorAreCheckedInLittleMemory) {
  const Result result =
      run_sequence(R"("x": "float16[64]", "cache": "float16[268435456,64]")",
                   R"j({"repeat": 3, "sequence": [{"copy": "x", "into": "cache[{7+99999999*i}]"},
                                    {"copy": "cache[{6+99999999*i}:][:3].t()"}]})j",
                   all_checks);
  EXPECT_EQ(result.verified, true);
}

TEST(Sequence, TheHostIsIdleTimeOnlyWhenItFallsBehind) {
  const auto with_launch_us = [](std::string_view us) {
    RunOptions options = times_alone;
    options.settings = {fmt::format("host.launch_us={}", us)};
    return run_sequence(R"("x": "float16[64]")",
                        R"({"repeat": 11, "sequence": [{"op": "Neg", "in": ["x"]}]})", options);
  };
  const Result slow = with_launch_us("50");
  EXPECT_NEAR(slow.span_us, 10 * 50 + slow.kernels.back().us, 1e-6);
  EXPECT_NEAR(slow.idle_us, slow.span_us - slow.device_us, 1e-6);
  EXPECT_EQ(slow.kernels.back().ring_us, slow.kernels.front().ring_us);
  // What is left is the firmware's time from one kernel to the next: its handler, ten registers, a
  // descriptor and a decision.
  const Result fast = with_launch_us("0.1");
  EXPECT_NEAR(fast.idle_us, 10 * (0.05 + 10 * 0.01 + 0.1 + 0.005), 1e-6);
  EXPECT_GT(fast.kernels.back().ring_us, 9 * fast.kernels.back().us - 1);
  EXPECT_NEAR(fast.kernels.back().wait_us, 3 * 0.01 + 0.005, 1e-6);
}

TEST(Sequence, OnlyTheLongestKernelsKeepTheirCores) {
  const Result result =
      run_sequence(R"("x": "float16[512,512]")",
                   R"j({"repeat": 5, "sequence": [{"op": "Neg", "in": ["x.t()"]}]})j", times_alone);
  const auto has_cores = [](const KernelResult& it) { return !it.record.cores.empty(); };
  EXPECT_EQ(std::ranges::count_if(result.kernels, has_cores), 2);
  for (const KernelResult& kernel : result.kernels) {
    EXPECT_GT(kernel.mean_busy_cycles(isa::Pipe::mte2), 0);
  }
}

std::string random_entry(std::int64_t index) {
  using draws::between;
  const auto view = [&] {
    return fmt::format("{}{}", draws::one_of({"a", "b", "c"}),
                       draws::one_of({"", ".t()", ".flip(0)", "[:1].expand(24,24)"}));
  };
  const std::string work =
      between(0, 1) == 0
          ? fmt::format(R"("copy": "{}")", view())
          : fmt::format(R"("op": "{}", "in": ["{}", "{}"], "result": "float16[24,24]")",
                        draws::one_of({"Add", "Unknown"}), view(), view());
  const std::string output = between(0, 1) == 0
                                 ? fmt::format(R"("out": "{}")", draws::one_of({"a", "b", "c"}))
                                 : fmt::format(R"("into": "{}{}")", draws::one_of({"a", "b", "c"}),
                                               draws::one_of({"", ".t()"}));
  return fmt::format(R"({}{{{}, {}, "stream": {}}})", index == 0 ? "" : ",", work, output,
                     between(0, 2));
}

TEST(Sequence, RandomOnesAreRightFreeOfRacesAndTimedAlikeWithoutBytes) {
  Runner runner;
  EXPECT_TRUE(rc::check([&] {
    std::string entries;
    for (std::int64_t index = 0; index < 6; ++index) entries += random_entry(index);
    const Case item = sequence_of(
        R"("a": "float16[24,24]", "b": "float16[24,24]", "c": "float16[24,24]")", entries);
    RunOptions options = all_checks;
    options.chip = load_chip(draws::one_of({"910b2", "310p3"}));
    options.planner = draws::one_of({"cann", "fused"});
    options.transfers = draws::between(0, 3) == 0;
    const Result checked = runner.run(item, options);
    RC_ASSERT(checked.error == "");
    options.device = times_alone.device;
    const Case read_back = parse_workload(case_to_json(item).dump(), "again").cases.at(0);
    const Result timed = runner.run(read_back, options);
    RC_ASSERT(timed.error == "");
    RC_ASSERT(timed.cycles == checked.cycles);
    RC_ASSERT(timed.total_us == checked.total_us);
  }));
}

}  // namespace
}  // namespace npusim
