// Walks the lists of conditions and of result fields, so that each new entry is tested unasked.
#include <set>

#include "testbench/run/batch.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/studies/sweep/row_format.hpp"
#include "testbench/workload/case_json.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using ::testing::HasSubstr;

std::string another(const std::string&) { return "fused"; }
bool another(bool flag) { return !flag; }
std::optional<bool> another(std::optional<bool>) { return true; }
CoreList another(const CoreList&) { return {1, 2}; }
template <class Number>
  requires std::is_arithmetic_v<Number>
Number another(Number number) {
  return number + 7;
}
template <NamedEnum Enum>
Enum another(Enum value) {
  return static_cast<Enum>(value == Enum{} ? 1 : 0);
}

// Calls `test` with each condition, and with options that move it alone off its default.
void with_each_condition(const std::function<void(const Condition&, const RunOptions&)>& test) {
  RunOptions options;
  const auto move = [&](const Condition& condition, auto& given, const auto& fallback) {
    SCOPED_TRACE(condition.key);
    given = another(fallback);
    test(condition, options);
    given = {};
  };
  for_each_condition(move, options, Conditions());
}

// The result, after the way from a worker into a sweep's file and back out.
ResultRow through_a_file(const Result& result, bool csv) {
  const Sweep sweep(parse_workload(three_views, "views"), {{"ub.kib", {"96"}}}, {}, "build");
  const RowFormat format(sweep, csv);
  const std::string text = format.header() + format.line(0, decode_result(encode(result)));
  return parse_saved_results(text, "rows").at(0);
}

TEST(EveryCondition, GivesASweepAnotherIdentity) {
  std::set<std::string> hashes{options_hash({}, "", "")};
  with_each_condition([&](const Condition&, const RunOptions& options) {
    EXPECT_TRUE(hashes.insert(options_hash(options, "", "")).second);
  });
}

TEST(EveryCondition, LeavesTheIdentityOfSweepsThatDoNotGiveIt) {
  // As 0.2.0 wrote it for --vary l2=cold,warm --timing-only.
  EXPECT_EQ(options_hash({.device = {.timing_only = true}}, "", "l2 "), "p9de6da87542ab477");
}

TEST(EveryCondition, SurvivesJsonAndCsvAndShowsInHeadingsAndDiffs) {
  const ResultRow plain = result_row({.name = "a", .chip = "c"});
  with_each_condition([&](const Condition& condition, const RunOptions& options) {
    const Result result{.name = "a", .chip = "c", .conditions = conditions_for({}, options)};
    EXPECT_NE(result.conditions, Conditions());
    for (const bool csv : {false, true}) {
      const ResultRow row = through_a_file(result, csv);
      EXPECT_EQ(row.conditions, result.conditions);
      EXPECT_THAT(diff_results({plain}, {row}, 0).notes,
                  ::testing::ElementsAre(HasSubstr(std::string(condition.plural))));
      Footnotes before;
      Footnotes after;
      before.add(plain);
      after.add(row);
      EXPECT_NE(after.conditions(), before.conditions());
    }
  });
}

TEST(EveryCondition, OfACaseIsAKeyThatAnOptionOverrides) {
  const Case plain = parse_workload(three_views, "views").cases.front();
  Case item = plain;
  RunOptions options;
  const auto test = [&](const Condition& condition, auto& key, auto& option, const auto& fallback) {
    SCOPED_TRACE(condition.key);
    key = another(fallback);
    const Case read = parse_workload(json_line(case_to_json(item)), "case").cases.front();
    EXPECT_EQ(conditions_for(read, {}), conditions_for(item, {}));
    EXPECT_NE(conditions_for(read, {}), Conditions());
    EXPECT_NE(input_hashes({.cases = {item}}), input_hashes({.cases = {plain}}));
    option = fallback;
    EXPECT_EQ(conditions_for(read, options), Conditions());
    key = option = {};
  };
  for_each_case_condition(test, item, options, Conditions());
}

TEST_F(Program, EveryConditionIsAnOptionAndThoseOfACaseCanBeVaried) {
  with_each_condition([&](const Condition& condition, const RunOptions& options) {
    const auto wanted = conditions_to_json("", conditions_for({}, options));
    const std::string key(condition.key);
    const std::string value =
        result_row({.conditions = conditions_for({}, options)}).conditions.text(condition);
    std::vector<std::string> scripts{fmt::format("$N run views.jsonl --json --{}{}", key,
                                                 wanted[key].is_boolean() ? "" : "=" + value)};
    if (is_case_condition(key)) {
      scripts.push_back(
          fmt::format("$N sweep views.jsonl --json --vary {0}={1} --out {0}", key, value));
    }
    for (const std::string& script : scripts) {
      ASSERT_EQ(shell(script), 0) << err_;
      EXPECT_EQ(rows_of(out_).at(0)[key].dump(), wanted[key].dump()) << script;
    }
  });
}

TEST(EveryField, KeepsItsKindOfNumberThroughASpreadsheet) {
  std::string numbers;
  read_saved_file("device_us;cycles\n10,0;5,0\n", "rows",
                  [&](const SavedRecord& record) { numbers = record.fields.dump(); });
  EXPECT_EQ(numbers, R"({"cycles":5,"device_us":10.0})");
}

TEST(EveryField, SurvivesTheWireJsonAndCsv) {
  Result result{.name = "a",
                .plan = {.steps = {Step()}},
                .origins = {{}},
                .kernels = {{.op = "K"}, {.op = "K"}}};
  for_each_result_field(result, [](auto, auto& value, bool) { value = another(value); });
  for_each_kernel_field(result.kernels[1], [](auto, auto& value) { value = another(value); });
  for (const bool csv : {false, true}) {
    const ResultRow row = through_a_file(result, csv);
#define EXPECT_OF_RESULT(type, name, ...) EXPECT_EQ(row.name, result.name) << csv;
    NPUSIM_RESULT_FIELDS(EXPECT_OF_RESULT)
    ASSERT_EQ(row.kernels.size(), 2);
    for (std::size_t i = 0; i < 2; ++i) {
#define EXPECT_OF_KERNEL(type, name, ...) \
  EXPECT_EQ(row.kernels[i].name, result.kernels[i].name) << csv;
      NPUSIM_KERNEL_FIELDS(EXPECT_OF_KERNEL)
    }
  }
}

}  // namespace
}  // namespace npusim
