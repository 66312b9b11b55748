// Reading sequences, and operators with `in`.
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testbench/workload/expression/view_expression.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Case with_entries(std::string_view entries) {
  const std::string text =
      fmt::format(R"({{"tensors": {{"heads": "float16[4,8]"}}, "sequence": [{}]}})", entries);
  return parse_workload(text, "cases").cases.at(0);
}

TEST(SequenceReader, ABadEntryNamesItsPlaceAndCause) {
  for (const auto& [entry, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"j({"copy": "head.t()"})j",
            "no tensor so far has the name 'head'; did you mean 'heads'?"},
           {R"({"copy": "heads[9]", "line": "m.py:4"})", "sequence[1] (m.py:4): in the view"},
           {R"({"op": "Add", "in": ["heads", "heads[:, :3]"]})", "broadcast"},
           {R"({"op": "Add", "in": ["heads", 2]})", "in[1]: expected a text"},
           {R"({"op": "Add", "in": ["heads", "0.5"]})", "write a scalar as float32[]"},
           {R"({"op": "ReduceSum", "in": ["heads"], "dim": 1})", "did you mean 'axis'?"},
           {R"({"op": "SoftmaxV2", "in": ["heads"], "dim": 0})", "did you mean 'axis'?"},
           {R"({"op": "Cat", "in": ["heads"]})", "did you mean 'ConcatD'?"},
           {R"({"op": "Add", "ins": ["heads"]})", "in is missing"},
           {R"({"op": "Neg", "in": ["heads"], "result": "float16[5]"})", "result"},
           {R"({"op": "Mystery", "in": ["heads"]})",
            "with in and result it would run as a stand-in"},
           {R"({"copy": "heads", "into": "heads[:2]"})", "into: shape [4, 8] does not broadcast"},
           {R"({"copy": "heads", "out": "a", "into": "heads"})", "out and into cannot both"},
           {R"({"copy": "heads", "out": "2a"})", "'2a' is no name"},
           {R"({"copy": "heads", "stream": 31})", "stream is 31, and must be from 0 to 30"},
           {R"({"copy": "heads", "straem": 1})", "did you mean 'stream'?"},
           {R"({"copy": "heads", "l2": "warm"})", "l2 does not apply to an entry"},
           {R"({"out": "a"})", "needs one of op, copy, empty and repeat"},
           {"7", "must be a JSON object"},
           {R"({"repeat": 5, "sequence": [{"copy": "heads[{i}]"}]})",
            "sequence[1].sequence[0], round 4"},
           {R"({"repeat": 2, "sequence": [{"repeat": 2, "sequence": []}]})", "cannot hold another"},
           {R"({"repeat": 1e15, "sequence": [{"copy": "heads"}]})",
            "the limit is 50000 entries"}}) {
    const Case item = with_entries(fmt::format(R"({{"copy": "heads"}}, {})", entry));
    ASSERT_NE(item.bad(), nullptr) << entry;
    EXPECT_THAT(item.bad()->error, HasSubstr("cases, line 1: sequence[1]")) << entry;
    EXPECT_THAT(item.bad()->error, HasSubstr(message)) << entry;
  }
}

TEST(SequenceReader, ARepeatNumbersItsRoundsAndHasNewTensorsInEach) {
  const Case item = with_entries(R"({"repeat": 3, "tensors": {"w": "float16[8]"}, "sequence": [
      {"op": "Mul", "in": ["heads", "w"], "out": "heads", "module": "{x}.{i}.{9-2*i}.{1+3*i}"}]})");
  const Sequence& sequence = *item.sequence();
  ASSERT_EQ(sequence.entries.size(), 3);
  const SequenceEntry& last = sequence.entries[2];
  EXPECT_EQ(last.from.module, "{x}.2.5.7");
  EXPECT_EQ(last.inputs[0].tensor, sequence.entries[1].output.tensor);
  EXPECT_NE(last.inputs[1].tensor, sequence.entries[1].inputs[1].tensor);
}

TEST(SequenceReader, BracesHoldSumsOfTheRound) {
  const Case item = with_entries(R"({"repeat": 3, "sequence": [
      {"copy": "heads", "module": "{i+1} {i - 3} {4*i} {-i*2+i+9} {7} {i+} {i*i} {idx} {}"}]})");
  EXPECT_EQ(item.sequence()->entries.at(2).from.module, "3 -1 8 7 {7} {i+} {i*i} {idx} {}");
}

TEST(SequenceReader, TooLongAListIsRefusedAsAWhole) {
  const std::vector<std::string_view> entries(max_sequence_entries + 7, R"({"copy": "heads"})");
  const Case item = with_entries(fmt::format("{}", fmt::join(entries, ",")));
  ASSERT_NE(item.bad(), nullptr);
  EXPECT_THAT(item.bad()->error, HasSubstr("line 1: the sequence has at least 50007 entries"));
}

TEST(SequenceReader, AnEntryOutsideASequenceIsToldSo) {
  const Case item = parse_workload(R"({"copy": "int8[4]"})", "cases").cases.at(0);
  ASSERT_NE(item.bad(), nullptr);
  EXPECT_THAT(item.bad()->error, HasSubstr("this is an entry"));
}

TEST(SequenceReader, ANearMissOfAKnownOperatorDrawsOneWarning) {
  const Workload workload = parse_workload(
      R"({"op": "Softmax2", "in": ["float16[8]"], "result": "float16[8]"}
         {"op": "Softmax2", "in": ["float16[9]"], "result": "float16[9]"}
         {"op": "silu", "in": ["float16[9]"], "result": "float16[9]"}
         {"op": "Cholesky", "in": ["float16[9]"], "result": "float16[9]"})",
      "cases");
  EXPECT_THAT(workload.warnings,
              ElementsAre("Softmax2 runs as a stand-in; did you mean 'SoftmaxV2'?",
                          "silu runs as a stand-in; did you mean 'Swish'?"));
}

TEST(SequenceReader, TheNewKeysStayRemarksOnOlderKindsOfCase) {
  for (const Case& item : parse_workload(R"(
      {"view": "int8[4]", "op": "add", "sequence": 7, "tensors": 2, "in": "a", "line": 12, "module": [1]}
      {"view": "int8[4]", "op": "MatMulV2"}
      {"view": "int8[4]", "op": "reduce_mean"}
      {"op": "TensorMove", "dtype": "int8", "input": [4], "in": "layer 3", "result": "fine"})",
                                         "cases")
                              .cases) {
    EXPECT_EQ(item.bad(), nullptr) << item.bad()->error;
    EXPECT_EQ(item.sequence(), nullptr);
  }
}

TEST(SequenceReader, AViewAsAnotherTypeScalesTheLastAxis) {
  EXPECT_EQ(parse_view_expression("float32[4,6][1:, 2:].view(torch.float64)"),
            (TensorLayout{DType::float64, {{3, 2}, {3, 1}, 4}, 12}));
  EXPECT_ANY_THROW(parse_view_expression("float32[4,6][:, 1:5].view(float64)"));
  EXPECT_ANY_THROW(parse_view_expression("float32[4,6].t().view(int8)"));
}

}  // namespace
}  // namespace npusim
