// What the program says to files, names and options that are not what it takes.
#include "base/escape.hpp"
#include "base/repeated_messages.hpp"
#include "testbench/workload/npy.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

class UsersInput : public Program {
 protected:
  std::int64_t lines_printed() const { return std::ranges::count(out_ + err_, '\n'); }
};

TEST_F(UsersInput, AWrongFileGetsOneLineOfAdvice) {
  std::string table = "Name,Type,Duration(us),Input Shapes\n";
  for (int row = 0; row < 500; ++row) table += "a,Cast,2.0,64\n";
  const std::vector<std::pair<std::string, std::string>> files{
      {table, "npusim validate"},
      {"Op Name,OP Type,Task Duration(us)\na,Cast,2\n", "level 1"},
      {R"([{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "ts": "1.5", "dur": 2,
            "args": {"Input Dims": "4,8;\r\n8,4"}}])",
       "torch_npu"},
      {R"([{"ph": "s", "cat": "async_npu", "name": "torch_to_npu"}])", "torch_npu"},
      {R"({"schema": "1.0.1", "nodes": [{"id": 3, "inputs": []}]})", "execution trace"},
      {R"([{"ph": "X", "name": "Cast", "args": {"Task Type": "AI_CORE"}}])", "npusim validate"},
      {R"([{"id": 3, "inputs": [], "outputs": []}])", "execution trace"},
      {R"({"nodes": [")" + std::string(3'000'000, 'x'), "execution trace"},
      {R"({"ph": "X"} {"ph": "X"})", "without their list"},
      {"PK\3\4\x14\0\0\0xl/worksheets/sheet1.xml"s, "as CSV"},
      {"PK\3\4\x14\0\0\0sdxl/trace.json"s, "zip archive; unpack"},
      {"PK\3\4\x14\0\0\0model/data.pkl"s, "checkpoint"},
      {"\x08\x07\x12\x07pytorch", "ONNX"},
      {"SQLite format 3\0\x10"s, "SQLite"},
      {"{\0\"\0v\0"s, "byte-order mark"},
      {"extends = \"910b4\"\n", "--chip"},
      {"import torch\nx = torch.ones(3)\n", "npusim.capture()"},
  };
  for (const auto& [text, advice] : files) {
    write("file", text);
    for (const char* script : {"$N run file", "gzip <file | $N plan - --json"}) {
      expect_refusal(script, advice);
      EXPECT_EQ(lines_printed(), 1) << err_;
    }
  }
  for (const char* command : {"run", "validate", "report", "chips"}) {
    expect_refusal(fmt::format("tar czf v.tgz views.jsonl; $N {} v.tgz", command), "tar archive");
  }
  expect_refusal("$N run views.jsonl --json >rows; $N run rows", "npusim report");
  write("table", table);
  expect_refusal("$N diff rows table", "npusim validate");
  expect_refusal("$N plan views.jsonl --chip views.jsonl", "a chip file is TOML");
  write("case", R"({"model_type": "llama", "view": "int8[2,3][5]"})");
  expect_refusal("$N run case", "outside an extent of 2");
  expect_refusal("mkdir profile; $N run profile", "is a folder");
}

TEST_F(UsersInput, ErrorsOfOneKindAreCounted) {
  std::string text = R"({"view": "int8[2,3].T"})";
  for (int line = 0; line < 1000; ++line) {
    text += fmt::format("\n{{\"name\": \"n{0}\", \"view\": \"int8[{0}].rearrange()\"}}", line);
  }
  write("bad.jsonl", text + "\n{\"view\": \"float17[2]\"}\n");
  for (const char* command :
       {"run", "plan", "explain", "compare", "sweep --vary ub.kib=96 --out r"}) {
    EXPECT_EQ(shell(fmt::format("$N {} bad.jsonl", command)), 2) << command;
    EXPECT_THAT(out_ + err_, AllOf(HasSubstr("float17"), HasSubstr(" more "))) << command;
    EXPECT_LT(lines_printed(), 150) << command;
  }
  EXPECT_EQ(shell("$N plan bad.jsonl --json"), 2);
  EXPECT_EQ(rows_of(out_).size(), 1002U);
  EXPECT_THAT(err_, HasSubstr("995 more errors of one kind; the last: bad.jsonl, line 1001"));
}

TEST_F(UsersInput, ErrorsAboutDifferentFilesAreOfOneKind) {
  EXPECT_EQ(message_kind("w, line 1: cannot read a.npy: no such file"),
            message_kind("w, line 22: cannot read dir/b.npy: no such file"));
  EXPECT_NE(message_kind("in the view 'a b', column 3: x"), message_kind("in the view 'a', y"));
}

TEST_F(UsersInput, ASavedRowWithoutItsTimeIsNotTakenForFree) {
  ASSERT_EQ(shell("$N run views.jsonl --json >rows"), 0);
  for (const char* key : {"device_us", "total_us"}) {
    expect_refusal(fmt::format("sed '2s/{0}\":[^,]*/{0}\":null/' rows >cut; $N report cut", key),
                   fmt::format("cut, line 2: {} is missing", key));
    EXPECT_EQ(shell("$N diff rows cut"), 0);
    EXPECT_THAT(out_, AllOf(HasSubstr("no total"), HasSubstr(key)));
  }
}

TEST_F(UsersInput, ASweepWhoseHeaderWasRetypedGivesTheSameReport) {
  EXPECT_EQ(
      shell("$N sweep views.jsonl --vary clock_mhz=900,1800 --out s.csv && $N report s.csv >a "
            "&& sed -i '1{s/_/ /g; s/.*/\\U&/}' s.csv && $N report s.csv | cmp - a"),
      0)
      << err_;
}

TEST_F(UsersInput, AHintNamesNoOtherFamilyOrFormat) {
  for (const char* chip : {"910c", "310b", "910d2", "920b2"}) {
    expect_refusal(fmt::format("$N chips {}", chip), "the presets are");
    EXPECT_THAT(err_, Not(HasSubstr("did you mean")));
  }
  expect_refusal("$N chips 910b", "did you mean '910b");
  write("zn.jsonl", R"({"view": "float16[16,16]", "format": "FRACTAL_ZN"})");
  expect_refusal("$N run zn.jsonl", "unknown format");
  EXPECT_THAT(err_, Not(HasSubstr("did you mean")));
}

TEST_F(UsersInput, HelpIsACommand) {
  EXPECT_EQ(shell("$N help run >a && $N run --help >b && cmp a b && $N help"), 0);
  EXPECT_THAT(out_, HasSubstr("Built-in workloads"));
  expect_refusal("$N help rnu", "did you mean 'run'");
}

TEST_F(UsersInput, AWaveformIsNotNamedForAnotherFormat) {
  expect_refusal("$N run views.jsonl --vcd w.FST", "vcd2fst");
  EXPECT_EQ(shell("test ! -e w.FST"), 0);
}

TEST_F(UsersInput, AChipFileThatSetsNothingDrawsAWarning) {
  EXPECT_EQ(shell("echo '# later' >c.toml; $N plan views.jsonl --chip c.toml"), 0);
  EXPECT_THAT(err_, HasSubstr("c.toml sets nothing"));
}

TEST_F(UsersInput, TablesLineUpWithChineseNames) {
  EXPECT_EQ(display_width("注意力e\u0301"), 7U);
  write("names.jsonl", R"({"name": "注意力", "view": "int8[2,3].T"})"
                       R"({"name": "sixwid", "view": "int8[2,3].T"})");
  EXPECT_EQ(shell("$N run names.jsonl | sed -n 's/^注意力//p; s/^sixwid//p' | uniq -c"), 0);
  EXPECT_THAT(out_, ::testing::MatchesRegex(" *2 [^\n]*verified\n"));
}

TEST_F(UsersInput, PyTorchsOtherTypesMoveAsIntegersOfTheirSize) {
  for (const DType dtype : all_dtypes()) {
    if (!is_opaque(dtype)) continue;
    write("pair.jsonl", fmt::format(R"({{"view": "{}[48,40].T"}} {{"view": "uint{}[48,40].T"}})",
                                    dtype_name(dtype), 8 * element_bytes(dtype)));
    ASSERT_EQ(shell("$N run pair.jsonl --json --jobs 1"), 0) << err_;
    EXPECT_EQ(rows_of(out_).at(0)["cycles"], rows_of(out_).at(1)["cycles"]) << dtype_name(dtype);
  }
}

TEST_F(UsersInput, AnArrayMayComeFromAPipe) {
  write("x.npy", npy_header(DType::int8, {6}) + "abcdef");
  write("right.npy", npy_header(DType::int8, {3, 2}) + "adbecf");
  write("wrong.npy", npy_header(DType::int8, {3, 2}) + "abcdef");
  const std::string line = R"({"dtype": "int8", "shape": [3,2], "strides": [1,3], )"
                           R"("data": "/dev/stdin", "expect": "fifo"})";
  write("own.jsonl", line + line);
  const auto piped = [&](const char* expected, const char* command) {
    return shell(fmt::format("rm -f fifo; mkfifo fifo; cat {} >fifo & cat x.npy | $N {} own.jsonl",
                             expected, command));
  };
  EXPECT_EQ(piped("right.npy", "run --jobs 2"), 0) << err_;
  EXPECT_EQ(piped("right.npy", "sweep --vary ub.kib=96,192 --out rows.csv"), 0) << err_;
  EXPECT_EQ(piped("wrong.npy", "run --jobs 2"), 1);
  EXPECT_THAT(err_, HasSubstr("(against fifo)"));
  EXPECT_EQ(piped("/dev/zero", "run"), 2);
  EXPECT_THAT(err_, HasSubstr("cannot use fifo: it is not a .npy file"));
}

TEST_F(UsersInput, OnlyATraceMayBeLargerThanAFileOfCases) {
  expect_refusal("yes '{}' | head -c 1M >w; truncate -s 257M w; $N plan w", "limit of 256");
  write("late", R"({"stackFrames": ")" + std::string(3'000'000, 'x') + R"(", "traceEvents": []})");
  expect_refusal("truncate -s 257M late; $N run late", "what follows the end of the trace");
  expect_refusal("echo '{\"traceEvents\": [' >t; truncate -s 17G t; $N plan t", "limit of 16");
}

}  // namespace
}  // namespace npusim
