// Operator projects, called through aclnn and as operators of npusim.
#include "tests/programs/commands/compiler.hpp"

namespace npusim {
namespace {

class Projects : public Compiler {
 protected:
  std::vector<nlohmann::json> results(const std::string& words, int status = 0) {
    EXPECT_EQ(shell("./own " + words + " --json"), status) << out_ << err_;
    return rows_of(out_);
  }

  void write_sums() {
    write("sums.jsonl", R"({"op": "Add", "in": ["float32[64,1024]", "float32[64,1024]"]})"
                        "\n"
                        R"j({"op": "Add", "in": ["int32[33,101]", "int32[101,33].t()"]})j"
                        "\n");
  }
};

TEST_F(Projects, OperandsAttributesAndTilingReachTheKernel) {
  ASSERT_EQ(shell("$CC --operator $IN/probe --operator $IN/add $IN/probe/call.asc -o call && $N "
                  "exec --check --chip 910b4 -- ./call"),
            0)
      << err_;
  // The tiling's fields start at 0, 2, 8, 16, 24 and 32, so it has 40 bytes. The chip has 40 cores.
  EXPECT_EQ(out_,
            "0: 40 40 40 6 25 1 7 -7 9 101 104 105 3 106 99\n"
            "0: 40 40 40 -1 25 0 4 1 0 102 103 -1 2 106 99\n"
            "161001\n161002\n561002\n561003\n");
}

TEST_F(Projects, AnOperatorWithoutOutputsWorksOnItsInputs) {
  ASSERT_EQ(shell("$CC --operator $IN/poke $IN/poke/call.asc -o call && $N exec --check -- ./call"),
            0)
      << err_;
  EXPECT_EQ(out_, "0: 7 7 0 0\n0: 7 7 7 0\n");
}

TEST_F(Projects, AFormatChoosesItsKernelAndAKeyNeedsABranch) {
  const auto run_edited = [&](const std::string& host_edit, const std::string& kernel_edit) {
    return shell(
        fmt::format("cp -r $IN/poke $IN/host.hpp . && sed -i '{}' poke/op_host/* && sed -i '{}' "
                    "poke/op_kernel/* "
                    "&& $CC --operator poke poke/call.asc -o call && $N exec -- ./call",
                    host_edit, kernel_edit));
  };
  EXPECT_EQ(
      run_edited("s/ge::DT_INT32/&, &/; s/ge::FORMAT_ND/ge::FORMAT_NHWC, &/", "s/7/FORMAT_X/"), 0)
      << err_;
  EXPECT_THAT(out_, ::testing::StartsWith("0: 2 2 0 0"));
  EXPECT_EQ(run_edited("", "s/words.0. =/if (TILING_KEY_IS(1)) &/"), 1);
  EXPECT_THAT(err_, HasSubstr("no branch is for the tiling's key 0"));
}

TEST_F(Projects, AProjectIsACaseAndCanBeSwept) {
  ASSERT_EQ(shell("$CC --operator $SRC/examples/ascendc/scale -o own"), 0) << err_;
  write("scale.jsonl", R"({"op": "Scale", "in": ["float32[300001]"], "factor": 2.5})");
  const nlohmann::json checked = results("run scale.jsonl --check").at(0);
  EXPECT_EQ(checked["status"], "ok");
  EXPECT_EQ(checked["output_bytes"], 4 * 300001);
  EXPECT_EQ(results("run scale.jsonl --timing-only").at(0)["cycles"], checked["cycles"]);

  // Its 74 tiles go to all the cores of each chip.
  ASSERT_EQ(shell("./own sweep scale.jsonl --vary chip=910b2,910b4 --jobs 1 --out rows.jsonl"), 0)
      << err_;
  const auto rows = rows_of(folder_.read("rows.jsonl"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["cycles"], checked["cycles"]);
  EXPECT_EQ(rows[0]["kernels"][0]["blocks"], 48);
  EXPECT_EQ(rows[1]["kernels"][0]["blocks"], 40);

  write("prefix.jsonl", R"({"op": "Scale", "in": ["float32[64]"], "attr_factor": 2})");
  EXPECT_NE(shell("./own run prefix.jsonl"), 0);
  EXPECT_THAT(out_ + err_, HasSubstr("attr_factor"));

  write("bytes.jsonl", R"({"op": "Scale", "in": ["int8[64]"]})");
  EXPECT_NE(shell("./own run bytes.jsonl"), 0);
  EXPECT_THAT(out_ + err_, HasSubstr("no kernel for the types"));
}

TEST_F(Projects, AnAddReplacesTheStockOneAndIsVerified) {
  ASSERT_EQ(shell("$CC --operator $IN/add -o own"), 0) << err_;
  write_sums();
  const auto rows = results("run sums.jsonl --check");
  ASSERT_EQ(rows.size(), 2);
  for (const auto& row : rows) EXPECT_EQ(row["verified"], true);
  // The type has 8 bits, the tile's place in its list 4, and the flag 1.
  EXPECT_EQ(rows[0]["kernels"].back()["tiling_key"], 2 << 8);
  EXPECT_EQ(rows[1]["kernels"].back()["tiling_key"], 3 + (2 << 8) + (1 << 12));

  write("short.jsonl", R"({"op": "Add", "in": ["float32[8]", "float32[8]"]})");
  EXPECT_NE(shell("./own run short.jsonl"), 0);
  EXPECT_THAT(out_ + err_, HasSubstr("selects no kernel"));
}

TEST_F(Projects, AWrongAddIsAMismatch) {
  ASSERT_EQ(shell("$CC --operator $IN/add -DWRONG -o own"), 0) << err_;
  write_sums();
  const auto rows = results("run sums.jsonl", 1);
  ASSERT_EQ(rows.size(), 2);
  for (const auto& row : rows) EXPECT_EQ(row["status"], "mismatch");
}

TEST_F(Projects, ATransposeReplacesTheStockKernelInAPlan) {
  ASSERT_EQ(shell("$CC --operator $IN/transpose -o own"), 0) << err_;
  const nlohmann::json row = results("run 'int32[5,6,7].permute(2,1,0)' --check").at(0);
  EXPECT_EQ(row["verified"], true);
  EXPECT_EQ(row["kernels"][0]["op"], "Transpose");
  EXPECT_EQ(row["kernels"][0]["strategy"], "Ascend C, tiling key 702");
  EXPECT_NE(row["kernels"][0]["evidence"], "calibrated") << "only the stock kernel was measured";
}

}  // namespace
}  // namespace npusim
