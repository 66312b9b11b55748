#include "testbench/workload/torch_trace.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {
namespace {

using namespace std::string_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct TracedTensor {
  std::string type, dims, strides, value;
};

std::string traced_call(const std::string& name, int start, int duration,
                        const std::vector<TracedTensor>& tensors, int thread = 1) {
  TracedTensor all{R"("Scalar")", "[]", "[]", R"("")"};
  for (const TracedTensor& tensor : tensors) {
    all = {all.type + ", \"" + tensor.type + "\"", all.dims + ", " + tensor.dims,
           all.strides + ", " + tensor.strides, all.value + ", \"" + tensor.value + "\""};
  }
  return fmt::format(
      R"({{"ph": "X", "cat": "cpu_op", "name": "{}", "pid": 1, "tid": {}, "ts": {}, "dur": {}, )"
      R"("args": {{"Input type": [{}], "Input Dims": [{}], "Input Strides": [{}], )"
      R"("Concrete Inputs": [{}]}}}},)"
      "\n",
      name, thread, start, duration, all.type, all.dims, all.strides, all.value);
}

Workload trace_of(const std::string& events) {
  return parse_workload("{\"traceEvents\": [\n" + events + R"({"ph": "i"}], "traceName": "x"})",
                        "t");
}

std::vector<std::string> names_and_counts(const Workload& workload) {
  std::vector<std::string> lines;
  lines.reserve(workload.cases.size());
  for (const Case& item : workload.cases) {
    lines.push_back(
        fmt::format("{} x{}{}", item.name, item.count, item.matmul_operand ? " matmul" : ""));
  }
  return lines;
}

const TracedTensor traced_dense{"c10::Half", "[4, 8]", "[8, 1]"};
const TracedTensor traced_turned{"c10::Half", "[4, 8]", "[1, 4]"};
const TracedTensor traced_sliced{"c10::Half", "[4, 8]", "[16, 1]"};

TEST(TorchTrace, CountsEachCopyOnce) {
  const Workload workload = trace_of(
      traced_call("aten::copy_", 3, 5, {traced_dense, traced_turned}) +
      traced_call("aten::contiguous", 0, 10, {traced_turned}) +
      traced_call("aten::clone", 1, 8, {traced_turned}) +
      traced_call("aten::clone", 2, 3, {traced_turned}, 2) +
      traced_call("aten::transpose", 10, 5, {traced_sliced}) +
      traced_call("aten::matmul", 20, 10, {traced_turned, traced_sliced}) +
      traced_call("aten::clone", 21, 2, {traced_turned}) +
      traced_call("aten::addmm", 24, 5, {traced_dense, traced_sliced}) +
      traced_call("aten::copy_", 25, 1, {traced_dense, {"c10::Half", "[4, 8]", "[0, 1]"}}) +
      traced_call("aten::mul", 30, 9, {traced_sliced, {"double", "[]", "[]"}}) +
      traced_call("aten::_to_copy", 31, 2, {{"double", "[]", "[]"}}));
  EXPECT_THAT(names_and_counts(workload),
              ElementsAre("clone#1 x3", "addmm#1 x1 matmul", "mul#1 x1"));
  const CopyRequest sliced{.src = {DType::float16, {{4, 8}, {16, 1}}, 64}};
  EXPECT_EQ(*workload.cases.back().request(), sliced);
  EXPECT_THAT(workload.warnings, ElementsAre(HasSubstr("assumed offset 0")));
}

TEST(TorchTrace, ReadsWritesIntoViewsAndListsOfTensors) {
  const Workload workload =
      trace_of(traced_call("aten::copy_", 0, 1, {traced_sliced, traced_dense}) +
               traced_call("aten::cat", 2, 1, {{"TensorList", "[[4], [4]]", "[[1], [3]]"}}) +
               traced_call("aten::neg", 4, 1, {{"c10::quint3x5", "[4]", "[2]"}}));
  ASSERT_THAT(names_and_counts(workload), ElementsAre("copy_#1 x1", "cat#1 x1", "case#2 x1"));
  EXPECT_EQ(workload.cases[0].request()->dst->view.strides, (Dims{16, 1}));
  EXPECT_EQ(workload.cases[1].request()->src, (TensorLayout{DType::float16, {{4}, {3}}, 12}));
  EXPECT_THAT(workload.warnings, Contains(HasSubstr("lists of tensors")));
  EXPECT_THAT(workload.cases[2].bad()->error, HasSubstr("t, line 4: unknown dtype"));
}

TracedTensor traced_value(const std::string& text) { return {"Scalar", "[]", "[]", text}; }

TEST(TorchTrace, TakesResultsAsDense) {
  const Workload workload = trace_of(traced_call("aten::mul", 0, 1, {traced_turned}) +
                                     traced_call("aten::relu_", 2, 1, {traced_turned}) +
                                     traced_call("aten::exp", 4, 1, {traced_turned}) +
                                     traced_call("aten::exp", 6, 1, {traced_turned}) +
                                     traced_call("aten::clone", 8, 1, {traced_turned}));
  EXPECT_THAT(names_and_counts(workload), ElementsAre("mul#1 x1", "exp#1 x1"));
  EXPECT_THAT(workload.warnings, Contains(HasSubstr("earlier result")));
}

TEST(TorchTrace, WritesResultsIntoViews) {
  const Workload workload =
      trace_of(traced_call("aten::add_", 0, 1, {traced_sliced, traced_dense}) +
               traced_call("aten::mul", 2, 1, {traced_dense, traced_dense, traced_sliced}) +
               traced_call("aten::zero_", 4, 1, {traced_sliced}) +
               traced_call("aten::clone", 6, 4, {traced_dense}) +
               traced_call("aten::copy_", 7, 1, {traced_turned, traced_dense}));
  ASSERT_THAT(names_and_counts(workload),
              ElementsAre("add_#1 x1", "add_#2 x1", "mul#1 x1", "zero_#1 x1", "clone#1 x1"));
  EXPECT_FALSE(workload.cases[0].request()->dst);
  for (const std::size_t at : {1, 2, 3}) {
    EXPECT_EQ(workload.cases[at].request()->dst->view.strides, (Dims{16, 1}));
  }
  EXPECT_EQ(workload.cases[4].request()->dst->view.strides, (Dims{1, 4}));
}

TEST(TorchTrace, ChargesOperatorsThatMoveData) {
  const TracedTensor image{"float", "[1, 4, 6]", "[24, 6, 1]"};
  const TracedTensor cache{"TensorList", "[[2, 9, 4], [2, 1, 4]]", "[[36, 4, 1], [4, 4, 1]]"};
  const Workload workload =
      trace_of(traced_call("aten::pixel_unshuffle", 0, 1, {image, traced_value("2")}) +
               traced_call("aten::flip", 2, 1, {traced_dense, traced_value("[1]")}) +
               traced_call("aten::cat", 4, 1, {cache, traced_value("-2")}));
  ASSERT_THAT(names_and_counts(workload),
              ElementsAre("pixel_unshuffle#1 x1", "flip#1 x1", "cat#1 x1"));
  EXPECT_EQ(workload.cases[0].request()->src.view.shape, (Dims{1, 2, 2, 2, 3}));
  EXPECT_EQ(workload.cases[1].request()->src.view, (View{{4, 8}, {8, -1}, 7}));
  EXPECT_EQ(workload.cases[2].request()->dst->storage_elements, 2 * (9 + 1) * 4);
}

TEST(TorchTrace, NamesTheOperatorsWhoseCopiesItCannotKnow) {
  const std::string unknown = traced_call("aten::novel_view", 0, 1, {traced_turned}) +
                              traced_call("mine::store", 2, 1, {traced_dense, traced_sliced}) +
                              traced_call("aten::roll", 4, 1, {traced_dense});
  const auto named = HasSubstr("copies of mine::store, novel_view, roll");
  const Workload workload =
      trace_of(unknown + traced_call("aten::novel_wrapper", 6, 4, {traced_sliced}) +
               traced_call("aten::neg", 7, 1, {traced_sliced}));
  EXPECT_THAT(names_and_counts(workload), ElementsAre("neg#1 x1"));
  EXPECT_THAT(workload.warnings, Contains(named));
  EXPECT_THAT([&] { trace_of(unknown); }, ThrowsMessage<Error>(named));
}

TEST(TorchTrace, SaysWhatATraceLacks) {
  EXPECT_THAT(
      [] { trace_of(R"({"cat": "cpu_op", "name": "aten::t", "ts": 0, "dur": 1, "args": {}},)"); },
      ThrowsMessage<Error>(HasSubstr("record_shapes=True")));
  EXPECT_THAT([] { trace_of(traced_call("aten::neg", 0, 1, {traced_dense})); },
              ThrowsMessage<Error>(HasSubstr("nothing to copy")));
}

// The errors that stand for lost input.
std::vector<std::string> losses(const Workload& workload) {
  std::vector<std::string> errors;
  for (const Case& item : workload.cases) {
    if (item.bad() != nullptr && item.bad()->nameless) errors.push_back(item.bad()->error);
  }
  return errors;
}

const std::string turned_call = traced_call("aten::neg", 0, 1, {traced_turned});
const std::string whole_trace = "{\"note\": \"traceEvents\", \"traceEvents\": [\n" +
                                traced_call("aten::abs", 2, 1, {traced_dense}) + turned_call +
                                R"({"ph": "i"}], "more": {"a": ["}"]}, "traceName": "C:\x.json"})";

TEST(TorchTrace, ACutAnywhereIsAnErrorBesideWhatCameBefore) {
  EXPECT_THAT(names_and_counts(parse_workload(whole_trace, "t")), ElementsAre("neg#1 x1"));
  const std::size_t call_end = whole_trace.find(turned_call) + turned_call.size() - 2;
  for (std::size_t size = 1; size < whole_trace.size(); ++size) {
    const Workload workload = parse_workload(whole_trace.substr(0, size), "t");
    ASSERT_NE(workload.cases.back().bad(), nullptr) << size;
    EXPECT_EQ(workload.cases.front().name == "neg#1", size >= call_end) << size;
    if (size >= whole_trace.find('[')) {
      EXPECT_THAT(losses(workload), Contains(HasSubstr("cut short"))) << size;
    }
  }
  EXPECT_THAT(losses(parse_workload("[" + turned_call, "t")), ElementsAre(HasSubstr("cut short")));
}

TEST(TorchTrace, SaysThatTheProfilerLeftOutALongList) {
  const Workload workload =
      trace_of(turned_call + traced_call("aten::cat", 2, 1, {{"TensorList", "[]", "[]"}}));
  EXPECT_THAT(workload.warnings, Contains(HasSubstr("assumed them contiguous")));
}

TEST(TorchTrace, AnUnreadableEventIsAnError) {
  for (
      const std::string& event :
      {"{\"ph\": \"X\", \"cat\": \"cp#$, \"ts\": 3\n},\n"s, "17,\n"s,
       traced_call("aten::abs", 2, 1, {{"float", "[4, 8]", "[1]"}}),
       traced_call("aten::abs", 2, 1, {{"", "[4]", "[2]"}}),
       traced_call("aten::cat", 2, 1, {{"TensorList", "[[4], [4]]", "[[3]]"}}),
       R"({"cat": "cpu_op", "name": "a::b", "ts": 2, "dur": 1, "args": {"Input Dims": [[4]]}},)"s}) {
    const Workload workload = trace_of(turned_call + event);
    EXPECT_EQ(workload.cases.front().name, "neg#1");
    EXPECT_THAT(losses(workload), ElementsAre(HasSubstr("t, line 3: "))) << event;
  }
  const std::string nothing_to_copy =
      traced_call("aten::abs", 2, 1, {{"c10::qint2", "[4]", "[1]"}});
  EXPECT_THAT(names_and_counts(trace_of(turned_call + nothing_to_copy)), ElementsAre("neg#1 x1"));
}

TEST(TorchTrace, AnEventThatNeverClosesEndsTheReading) {
  const Workload workload = trace_of(turned_call + "{\"cat\": \"cp#$, \"ts\": 3},\n" + turned_call);
  EXPECT_EQ(names_and_counts(workload).front(), "neg#1 x1");
  EXPECT_THAT(losses(workload),
              Contains(::testing::ContainsRegex("t, line 3: .*nothing after it")));
}

TEST(TorchTrace, ReadsJoinedTracesAndReportsAnythingElse) {
  const auto after_trace = [](const std::string& more) {
    return parse_workload(whole_trace + "\n" + more, "t");
  };
  EXPECT_THAT(names_and_counts(after_trace(whole_trace)), ElementsAre("neg#1 x2"));
  EXPECT_THAT(losses(after_trace(R"({"view": "int8[2,3].T"})")),
              ElementsAre(HasSubstr("t, line 5: what follows")));
  EXPECT_THAT(
      losses(after_trace(
          R"([{"ph": "X", "cat": "cpu_op", "name": "a::b", "ts": 0, "dur": 1, "args": {}}])")),
      ElementsAre(HasSubstr("t, line 5: part of the trace has no Input Strides")));
}

TEST(TorchTrace, AWorkloadMayMentionTraceEvents) {
  for (const std::string text : {R"({"traceEvents": [], "view": "int8[2,3].T"})",
                                 R"({"view": "int8[2,3].T", "from": {"traceEvents": [{}]}})",
                                 "# \"traceEvents\": [\n{\"view\": \"int8[2,3].T\"}",
                                 R"([{"ph": 7, "view": "int8[2,3].T"}])"}) {
    const Workload workload = parse_workload(text, "w");
    ASSERT_EQ(workload.cases.size(), 1U) << text;
    EXPECT_NE(workload.cases[0].request(), nullptr) << text;
  }
}

TEST(TorchTrace, ReadsARecordedLlamaLayer) {
  const char* path = "../shared/data/torch_profile.json";
  if (access(path, R_OK) != 0) GTEST_SKIP() << path << " is absent";
  std::map<std::string, std::int64_t> uses;
  for (const Case& item : load_workload(path).cases) {
    uses[item.name.substr(0, item.name.find('#'))] += item.count;
  }
  // The trace has a fourth, of the rotated queries, which an NPU leaves dense.
  EXPECT_EQ(uses["clone"], 3);
  EXPECT_EQ(uses["mm"], 7);
  EXPECT_EQ(uses["copy_"] + uses["linear"] + uses["matmul"], 0);
}

std::string many_calls(int count, bool backwards) {
  std::string text = "{\"note\": \"" + std::string(3000, 'x') + "\", \"traceEvents\": [\n";
  for (int call = 0; call < count; ++call) {
    const int start = 10 * (backwards ? count - call : call);
    // As some exporters do, an enclosing call follows what it encloses.
    text += traced_call("aten::copy_", start + 1, 1, {traced_dense, traced_turned}, call % 3) +
            traced_call("aten::clone", start, 5, {traced_turned}, call % 3);
  }
  return text + "{}]}\n";
}

Workload streamed(const std::string& text) {
  constexpr std::size_t event_bytes = 1000;
  const ScratchFolder folder;
  write_file(folder / "t", text);
  TextReader reader(folder / "t", max_trace_bytes);
  TextWindow window(reader, "", event_bytes, 200 * event_bytes);
  return read_torch_trace(window, "t", 4 * event_bytes);
}

TEST(TorchTrace, AsAStreamItGivesTheSameCases) {
  const std::string text = many_calls(2000, false) + many_calls(500, false);
  EXPECT_THAT(names_and_counts(streamed(text)), ElementsAre("clone#1 x2500"));
  EXPECT_EQ(streamed(text + "junk").cases, parse_workload(text + "junk", "t").cases);
}

TEST(TorchTrace, AStreamSaysWhatIsPastItsLimits) {
  EXPECT_THAT(names_and_counts(parse_workload(many_calls(100, true), "t")),
              ElementsAre("clone#1 x100"));
  EXPECT_THAT(losses(streamed(many_calls(100, true))), ElementsAre(HasSubstr("out of order")));
  const auto with_long_event = [](std::size_t bytes) {
    return streamed("[" + turned_call + R"({"name": ")" + std::string(bytes, 'x') + "\"}]");
  };
  EXPECT_THAT(names_and_counts(with_long_event(190'000)), ElementsAre("neg#1 x1"));
  EXPECT_THAT(losses(with_long_event(300'000)),
              ElementsAre(HasSubstr("t, line 2: an event does not end within the limit")));
}

}  // namespace
}  // namespace npusim
