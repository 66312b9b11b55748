// The examples check their own results.
#include "tests/programs/commands/compiler.hpp"

namespace npusim {
namespace {

using Examples = Compiler;

TEST_F(Examples, AddGivesRightSumsAloneAndUnderCheck) {
  ASSERT_EQ(shell("$CC $SRC/examples/ascendc/add.asc -o add && ./add"), 0) << err_;
  EXPECT_EQ(out_, "524288 of 524288 sums are right\n");
  EXPECT_EQ(err_, "");
  EXPECT_EQ(shell("$N exec --check -- ./add"), 0) << err_;
}

TEST_F(Examples, TransposeIsRightAndFasterWithTwoBuffers) {
  for (const int buffers : {1, 2}) {
    ASSERT_EQ(shell(fmt::format("$CC $SRC/examples/ascendc/transpose.asc -DBUFFERS={0} -o turn && "
                                "$N exec --check --out {0}.jsonl -- ./turn",
                                buffers)),
              0)
        << err_;
    EXPECT_EQ(out_, "0 elements are wrong\n");
    EXPECT_EQ(err_.find("No overlap") != std::string::npos, buffers == 1) << err_;
    EXPECT_THAT(err_, Not(HasSubstr("Tiles too small")));  // its lists of addresses grow with them
  }
  EXPECT_LT(rows_of(folder_.read("2.jsonl")).at(0)["cycles"],
            rows_of(folder_.read("1.jsonl")).at(0)["cycles"]);
}

TEST_F(Examples, CopyViewGoesThroughThePlannerOfTheRun) {
  ASSERT_EQ(shell("$CC $SRC/examples/ascendc/copy_view.c -Wall -Wextra -Werror -o copy"), 0)
      << err_;
  const auto kernels_under = [&](const std::string& planner) {
    EXPECT_EQ(shell("$N exec --check --out rows --planner " + planner + " -- ./copy"), 0) << err_;
    EXPECT_EQ(out_, "0 elements are wrong\n");
    std::vector<std::string> names;
    for (const auto& row : rows_of(folder_.read("rows"))) names.push_back(row["op"]);
    return names;
  };
  EXPECT_THAT(kernels_under("as-strided"), ::testing::ElementsAre("AsStrided"));
  EXPECT_THAT(kernels_under("fused"), ::testing::ElementsAre(Not("AsStrided")));
}

TEST_F(Examples, ScaleRunsThroughAclnn) {
  ASSERT_EQ(shell("cd $SRC/examples/ascendc && $CC --operator scale scale/call_scale.cpp -o "
                  "$OLDPWD/call && $N exec --check -- $OLDPWD/call"),
            0)
      << err_;
  EXPECT_EQ(out_, "0 elements are wrong\n");
}

}  // namespace
}  // namespace npusim
