// What a broken record costs.
#include "testbench/workload/json_records.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace npusim {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

// Each record as compact JSON, or its error.
std::vector<std::string> records_of(const std::string& text) {
  std::vector<std::string> found;
  JsonRecords records(text);
  while (const std::optional<JsonRecord> record = records.next()) {
    try {
      found.push_back(record->parse().dump());
    } catch (const Error& error) {
      found.emplace_back(error.what());
    }
  }
  return found;
}

const std::string plain_record = R"({"a":1})";
const std::string nested_record = R"({"a":"}\"\\","dst":{"b":[2]},"steps":[{"c":3},{"d":4}]})";
const auto ends_the_reading = EndsWith("; nothing after it can be read");
const auto is_record_error = Not(::testing::StartsWith("{"));

TEST(JsonRecords, ALineCutAnywhereSpoilsOnlyItself) {
  for (std::size_t size = 1; size < nested_record.size(); ++size) {
    const std::string cut = nested_record.substr(0, size);
    const auto error = AllOf(is_record_error, Not(ends_the_reading));
    EXPECT_THAT(records_of(fmt::format("{0}\n{1}\n\n# note\n{0}\n{1}", plain_record, cut)),
                ElementsAre(plain_record, error, plain_record, error));
  }
}

TEST(JsonRecords, NoPartOfACutObjectPassesForARecord) {
  for (const int indent : {0, 2}) {
    const std::string pretty = nlohmann::json::parse(nested_record).dump(indent);
    for (std::size_t size = pretty.find('"') + 1; size < pretty.size(); ++size) {
      EXPECT_THAT(records_of(pretty + "\n" + pretty.substr(0, size) + "\n" + pretty),
                  ElementsAre(nested_record, ends_the_reading));
    }
  }
}

TEST(JsonRecords, AStrayBraceLeavesNoHalfOfAnObject) {
  EXPECT_THAT(records_of("{\"a\": 2}, \"dst\": {\"b\": 1}}\n" + plain_record),
              ElementsAre(HasSubstr("invalid JSON"), plain_record));
  for (const char* text : {"{\n \"a\": 2},\n \"b\": 1\n}", R"([{"a": 2}, "b": 1}])"}) {
    EXPECT_THAT(records_of(text), ElementsAre(ends_the_reading));
  }
  EXPECT_THAT(records_of(plain_record + "\n\"b\": 1}\n" + plain_record),
              ElementsAre(plain_record, is_record_error, plain_record));
}

TEST(JsonRecords, AFlawBetweenMatchingBracketsSpoilsOnlyItsRecord) {
  EXPECT_THAT(records_of("\n{\n \"a\": 1\n \"b\": 2\n}\n" + plain_record),
              ElementsAre(AllOf(HasSubstr("on line 4"), EndsWith("lines 2 to 5 are left out")),
                          plain_record));
  EXPECT_THAT(
      records_of(fmt::format("[5, {0}, \"a,b\", {{a}}, {0}]", plain_record)),
      ElementsAre(is_record_error, plain_record, is_record_error, is_record_error, plain_record));
}

TEST(JsonRecords, UnmatchedBracketsInAnArrayEndTheReading) {
  for (const std::string& broken :
       {R"({"a": [4,)"s, R"({"a": [4})"s, R"({"a": 4)"s,
        "{\"a\":" + std::string(64, '[') + std::string(64, ']') + "}"}) {
    for (const char* gap : {" ", "\n"}) {
      EXPECT_THAT(records_of(fmt::format("[{0},{2}{1},{2}{0}]", plain_record, broken, gap)),
                  ElementsAre(plain_record, ends_the_reading));
    }
  }
}

TEST(JsonRecords, NamesTheLinesThatTwoBrokenOnesEnclose) {
  EXPECT_THAT(records_of(fmt::format("{{\"a\": 1\n{0}\n{0}}}\n{0}", plain_record)),
              ElementsAre(EndsWith("lines 1 to 3 are left out"), plain_record));
}

TEST(JsonRecords, AZeroByteHidesNothing) {
  EXPECT_THAT(records_of(plain_record + '\0' + plain_record), ElementsAre(HasSubstr("zero byte")));
}

}  // namespace
}  // namespace npusim
