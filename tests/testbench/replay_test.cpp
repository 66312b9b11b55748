// npusim validate --replay, and what validate says of files that it cannot use.
#include "testbench/studies/validate/replay_sequence.hpp"
#include "tests/support/program.hpp"

namespace npusim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view replay_header =
    "Task ID,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes,Input Data Types,"
    "Output Shapes,Output Data Types\n";

ReplaySequences sequences_of(const std::string& rows, const ReplayLimits& limits = {.bytes = gib}) {
  const Profile profile = parse_profile(std::string(replay_header) + rows, "p.csv").value();
  std::vector<Step> steps;
  steps.reserve(profile.launches.size());
  std::vector<LaunchToReplay> launches;
  for (const ProfiledRow& row : profile.launches) {
    steps.push_back(row.work->step ? *row.work->step : stand_in_for(*row.work));
    launches.push_back({&row, &steps.back()});
  }
  return replay_sequences(launches, limits);
}

TEST(ReplaySequence, LinksEachInputToTheLatestOutputOfItsTypeAndSize) {
  const ReplaySequences made = sequences_of(
      "1,Relu,AI_CORE,1,1,64,FLOAT,64,FLOAT\n"
      "2,Exp,AI_CORE,2,1,\"8,8\",FLOAT,\"8,8\",FLOAT\n"
      "3,Cast,AI_CORE,3,1,64,INT32,64,FLOAT16\n"
      "4,Add,AI_CORE,4,1,64;64,FLOAT;FLOAT,64,FLOAT\n");
  const Sequence& sequence = made.parts.at(0);
  const std::vector<SequenceEntry>& entries = sequence.entries;
  EXPECT_EQ(entries.at(1).inputs[0].tensor, entries[0].output.tensor);
  EXPECT_EQ(sequence.tensors[entries.at(2).inputs[0].tensor].start, SequenceTensor::Start::given);
  EXPECT_EQ(entries.at(3).inputs[0].tensor, entries[1].output.tensor);
  EXPECT_EQ(entries[3].inputs[1].tensor, entries[0].output.tensor);
  EXPECT_EQ(std::pair(made.linked_inputs, made.inputs), std::pair(3L, 5L));
}

TEST(ReplaySequence, AStandInWritesAllItsOutputsAndReadsOnlyWhatItPicks) {
  const std::vector<SequenceEntry> entries =
      sequences_of(
          "1,TopKV2,AI_CORE,1,1,1000;,FLOAT;INT32,10;10,FLOAT;INT32\n"
          "2,GatherV2,AI_CORE,2,1,\"5000,8;10\",FLOAT16;INT32,\"10,8\",FLOAT16\n"
          "3,ScatterUpdate,AI_CORE,3,1,\"5000,8;10;10,8\",FLOAT16;INT32;FLOAT16,\"5000,8\","
          "FLOAT16\n")
          .parts.at(0)
          .entries;
  EXPECT_THAT(input_shapes(entries.at(1).step.value().op), ElementsAre(Dims{80}, Dims{10}));
  EXPECT_EQ(entries[1].inputs[1].tensor, entries[0].output.tensor);
  EXPECT_EQ(entries[1].inputs[1].layout.view.offset, 512 / 4);
  EXPECT_EQ(output_shape(entries.at(2).step.value().op), Dims{80});
}

TEST(ReplaySequence, AStandInWritesOnlyTheNewRowsOfACache) {
  const Step step = sequences_of("1,ReshapeAndCache,AI_CORE,1,1,512;90000,INT8;INT8,90000,INT8\n")
                        .parts.at(0)
                        .entries.at(0)
                        .step.value();
  EXPECT_THAT(input_shapes(step.op), ElementsAre(Dims{512}));
  EXPECT_EQ(output_shape(step.op), Dims{512});
}

TEST(ReplaySequence, IsCutIntoPartsAtEitherLimit) {
  std::string rows;
  for (int i = 0; i < 5; ++i) rows += "1,Cast,AI_CORE,1,1,1024,FLOAT,1024,INT8\n";
  const auto lengths = [&](const ReplayLimits& limits) {
    std::vector<std::size_t> found;
    for (const Sequence& part : sequences_of(rows, limits).parts)
      found.push_back(part.entries.size());
    return found;
  };
  EXPECT_THAT(lengths({2, gib}), ElementsAre(2, 2, 1));
  EXPECT_THAT(lengths({.bytes = 12 * kib}), ElementsAre(3, 2));
}

class ReplayCommand : public Program {
 protected:
  nlohmann::json replayed(const std::string& rows, const std::string& words = "", int status = 0) {
    write("p.csv", std::string(replay_header) + rows);
    EXPECT_EQ(shell("$N validate p.csv --replay --json " + words), status) << err_;
    return rows_of(out_).at(0);
  }

  static std::vector<std::string> order_of(const nlohmann::json& replay) {
    std::vector<std::string> ops;
    for (const auto& launch : replay["launches"]) ops.push_back(launch["op"]);
    return ops;
  }
};

TEST_F(ReplayCommand, ALaunchOnAnotherKindOfUnitIsAStandIn) {
  const nlohmann::json step = replayed(
      "1,Cast,AI_CPU,1,150,64,FLOAT,64,FLOAT16\n"
      "2,Cast,AI_VECTOR_CORE,200,2,64,FLOAT,64,FLOAT16\n");
  EXPECT_EQ(step["measured_stand_in_us"], 150);
}

TEST_F(ReplayCommand, GivesBackTheTimesOfTheSequenceThatWroteTheProfile) {
  write("s.jsonl",
        R"json({"tensors": {"x": "float16[512,256]", "w": "float16[384,256]"}, "sequence": [
      {"out": "y", "op": "MatMul", "in": ["x", "w.t()"]}, {"out": "y", "op": "Relu", "in": ["y"]},
      {"out": "y", "op": "Relu", "in": ["y"]}, {"out": "y", "copy": "y.t()"}]})json");
  ASSERT_EQ(shell("$N run s.jsonl --timing-only --profile-csv k.csv"), 0) << err_;
  EXPECT_THAT(folder_.read("k.csv"), HasSubstr(",Block Num,Mix Block Num,"));
  ASSERT_EQ(shell("$N validate k.csv --replay --json"), 0) << err_;
  const nlohmann::json launches = rows_of(out_).at(0)["launches"];
  ASSERT_EQ(launches.size(), 4U);
  for (const auto& launch : launches)
    EXPECT_NEAR(launch["us"], launch["measured_us"], 1e-3) << launch;
  // The second Relu finds its code and its input where the first left them.
  EXPECT_LT(launches[2]["us"], launches[1]["us"]);
  EXPECT_LT(launches[1]["us"], launches[1]["alone_us"]);
}

TEST_F(ReplayCommand, CountsAKernelThatClearsTheResultOnce) {
  write("c.jsonl",
        R"({"op": "Conv2DBackpropFilter", "in": ["float16[2,16,8,8]", "float16[2,16,8,8]"], )"
        R"("result": "float16[16,16,3,3]"})");
  ASSERT_EQ(shell("$N run c.jsonl --timing-only --profile-csv k.csv"), 0) << err_;
  ASSERT_EQ(shell("$N validate k.csv --replay --json"), 0) << err_;
  const nlohmann::json replay = rows_of(out_).at(0);
  EXPECT_THAT(order_of(replay), ElementsAre("Conv2DBackpropFilter"));
  EXPECT_NEAR(replay["device_us"], replay["measured_us"], 2e-3);
}

TEST_F(ReplayCommand, KeepsStandInsAndCommunicationApart) {
  const std::string rows =
      "1,Relu,AI_CORE,10,3,64,FLOAT,64,FLOAT\n"
      "2,hcom_allReduce_,COMMUNICATION,20,500,N/A,N/A,N/A,N/A\n"
      "3,<b>Odd</b>,AI_CORE,600,7,64,FLOAT,64,INT4\n"
      "4,MatMul,AI_CORE,700,10,\"16,32;32,48\",FLOAT16;FLOAT16,\"16,48\",FLOAT16\n";
  const nlohmann::json replay = replayed(rows);
  EXPECT_EQ(replay["measured_us"], 20);
  EXPECT_EQ(replay["measured_stand_in_us"], 7);
  EXPECT_EQ(replay["stand_in_us"], replay["launches"].at(1)["us"]);
  EXPECT_EQ(replay["communication_us"], 500);
  // That chip has no cube cores.
  EXPECT_EQ(replayed(rows, "--chip 310p3")["measured_stand_in_us"], 17);

  ASSERT_EQ(shell("$N validate p.csv --replay --html r.html"), 0) << err_;
  for (const char* words : {"kernel time of 3 launches", "have 35.0% of the measured time",
                            "communication: 1 launch of 500 us", "which tensor is which"}) {
    EXPECT_THAT(out_, HasSubstr(words));
    EXPECT_THAT(folder_.read("r.html"), HasSubstr(words));
  }
  EXPECT_THAT(folder_.read("r.html"), Not(HasSubstr("<b>Odd")));
}

TEST_F(ReplayCommand, OrdersByStartTimeAndSaysWhenThatIsRoundedAway) {
  const auto rows = [](const char* exp, const char* relu, const char* neg) {
    return fmt::format(
        "2,Exp,AI_CORE,{},1,8,FLOAT,8,FLOAT\n3,Relu,AI_CORE,{},1,8,FLOAT,8,FLOAT\n"
        "1,Neg,AI_CORE,{},1,8,FLOAT,8,FLOAT\n",
        exp, relu, neg);
  };
  const nlohmann::json exact =
      replayed(rows("1777097775243358.2", "1777097775243356.8\t", "1777097775243359.9"));
  EXPECT_THAT(order_of(exact), ElementsAre("Relu", "Exp", "Neg"));
  EXPECT_THAT(exact["notes"].dump(), Not(HasSubstr("Task ID")));
  for (const char* start : {"1.7771E+15", "N/A"}) {
    const nlohmann::json rounded = replayed(rows(start, start, start));
    EXPECT_THAT(order_of(rounded), ElementsAre("Neg", "Exp", "Relu"));
    EXPECT_THAT(rounded["notes"].dump(), HasSubstr("by their Task ID"));
  }
}

TEST_F(ReplayCommand, ASpreadsheetsTotalIsNoLaunch) {
  for (const char* total : {"Total,,,,3,,,,\n", ",Sum,,,3,,,,\n"}) {
    EXPECT_EQ(replayed(std::string("1,Relu,AI_CORE,1,3,8,FLOAT,8,FLOAT\n") + total)["measured_us"],
              3);
    EXPECT_THAT(out_, HasSubstr("row of totals"));
  }
}

TEST_F(ReplayCommand, LeavesOutFaultyRowsAndOtherDevices) {
  const std::string good = "1,Relu,AI_CORE,1,3,8,FLOAT,8,FLOAT\n";
  EXPECT_EQ(replayed(good + "2,Relu,AI_CORE,2,N/A,8,FLOAT,8,FLOAT\n"
                            "3,Relu,AI_CORE,3,5,90000000000,FLOAT,90000000000,FLOAT\n",
                     "", 2)["measured_us"],
            3);
  EXPECT_THAT(out_, AllOf(HasSubstr("line 3: its duration"), HasSubstr("but the memory of 910b2")));

  write("p.csv", fmt::format("Device_id,{}1,{}0,{}", replay_header, good, good));
  ASSERT_EQ(shell("$N validate p.csv --replay"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("time of 1 launch is"), HasSubstr("only device '0'")));
  expect_refusal("$N validate p.csv --replay --fit f.toml", "neither --fit nor --case");
  write("m.jsonl", R"({"view": "int8[8,8].T", "measured_us": 3})");
  expect_refusal("$N validate m.jsonl --replay", "kernel_details.csv");
}

using ValidateAdvice = Program;

TEST_F(ValidateAdvice, AProfileOfLevel0GetsOneLine) {
  std::string rows(replay_header);
  for (int i = 0; i < 50; ++i) rows += fmt::format("{0},Op{0},AI_CORE,{0},2,N/A,N/A,N/A,N/A\n", i);
  for (const std::string& text : {rows, std::string("Name,Type,Duration(us)\nk,N/A,2\n")}) {
    write("p.csv", text);
    for (const char* words : {"", "--json", "--replay"}) {
      EXPECT_EQ(shell(fmt::format("$N validate p.csv {}", words)), 2);
      EXPECT_THAT(err_, HasSubstr("ProfilerLevel.Level1"));
      EXPECT_EQ(std::ranges::count(out_ + err_, '\n'), 1);
    }
  }
}

TEST_F(ValidateAdvice, NamesTheFileThatItGotAndTheOneThatItWants) {
  for (const auto& [file, header] :
       {std::pair{"op_statistic.csv", "Device_id,OP Type,Core Type,Count,Total Time(us),Ratio(%)"},
        {"operator_details.csv", "Name,Input Shapes,Call Stack,Host Self Duration(us)"},
        {"api_statistic.csv", "Level;API Name;Time(us);Count"},
        {"step_trace_time.csv", "Step,Computing,Communication,Free,Stage"},
        {"operator_memory.csv", "Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us)"},
        {"timeline",
         R"([{"name": "process_name", "ph": "M", "args": {"name": "Ascend Hardware"}}])"}}) {
    write("t", fmt::format("{}\n", header));
    EXPECT_EQ(shell("$N validate t"), 2);
    EXPECT_THAT(err_, AllOf(HasSubstr(file), HasSubstr("Pass kernel_details.csv")));
  }
}

TEST_F(ValidateAdvice, ALaunchThatTheModelRefusesIsNoFaultOfTheProfile) {
  write("p.csv", std::string(replay_header) +
                     "1,Relu,AI_CORE,1,3,8,FLOAT,8,FLOAT\n"
                     "2,MatMul,AI_CORE,5,9,\"8,32;32,48\",FLOAT16;FLOAT16,\"8,48\",FLOAT16\n");
  ASSERT_EQ(shell("$N validate p.csv --chip 310p3 --json"), 0) << err_;
  EXPECT_EQ(rows_of(out_).at(1)["status"], "skipped");
  EXPECT_THAT(out_, HasSubstr("cube"));
}

TEST_F(ValidateAdvice, CountsTheRowsOfOneKind) {
  std::string rows = std::string(replay_header) + "1,Relu,AI_CORE,1,3,8,FLOAT,8,FLOAT\n";
  for (int i = 1; i <= 500; ++i) {
    rows += fmt::format(
        "1,Relu,AI_CORE,1,-{0},8,FLOAT,8,FLOAT\n1,Own{0},AI_CORE,1,1,8,FLOAT,8,FLOAT\n", i);
  }
  write("p.csv", rows);
  ASSERT_EQ(shell("$N validate p.csv --json"), 2) << err_;
  const auto lines = rows_of(out_);
  ASSERT_EQ(lines.size(), 1 + 1 + 51);
  EXPECT_EQ(lines[1]["count"], 500);
  EXPECT_EQ(lines[1]["error"], "p.csv, line 3: its duration '-1' is not a positive number");
  EXPECT_EQ(lines.back()["count"], 450);
  ASSERT_EQ(shell("$N validate p.csv"), 2);
  EXPECT_LT(std::ranges::count(out_, '\n'), 50);
  EXPECT_THAT(out_, HasSubstr("leave out 1000 rows (500 faulty)"));
}

}  // namespace
}  // namespace npusim
