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

}  // namespace
}  // namespace npusim
