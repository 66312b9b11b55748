// The registry of operators: what it holds, and what it refuses.
#include "kernels/operator.hpp"

#include <gmock/gmock.h>

#include <set>

#include "base/error.hpp"
#include "tests/support/named_ops.hpp"

namespace npusim {
namespace {

auto refuses_with(const std::string& words) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words));
}

TEST(Operators, EveryTypeOfStepHasOneDeclaration) {
  std::multiset<std::size_t> types;
  for (const Operator& declared : stock_operators()) types.insert(declared.blank.index());
  const std::size_t named = Op(op::Named{}).index();
  for (std::size_t type = 0; type < std::variant_size_v<Op>; ++type) {
    EXPECT_TRUE(type == named || types.count(type) == 1) << type;
  }
}

TEST(Operators, RegistrationRefusesWhatIsTakenOrIncomplete) {
  Operator mine = find_operator("ReduceSum");
  const auto add = [&] { register_operator(mine); };
  mine.name = "reducesum";
  EXPECT_THAT(add, refuses_with("there already is an operator ReduceSum"));
  mine.name = "Total";
  EXPECT_THAT(add, refuses_with("already has a kernel ReduceSum"));
  mine.kernels = {{.name = "Total"}, {.name = "TotalOfFew"}};
  EXPECT_THAT(add, refuses_with("needs pick_kernel"));
  mine.kernels.pop_back();
  mine.parameters.push_back(input_parameter("input", 1));
  EXPECT_THAT(add, refuses_with("has two parameters input"));
  mine.kernels.clear();
  EXPECT_THAT(add, refuses_with("needs a name, shapes and a kernel"));
  EXPECT_THAT([] { find_operator("Total"); }, refuses_with("unknown op 'Total'"));
}

TEST(Operators, ANamedOneThatIsBuiltByHandIsValidatedToo) {
  op::Named mistyped = named::slice_transpose({4}, {0}, {2}, {0});
  mistyped.attributes["perm"] = std::int64_t{0};
  op::Named unsure = named::slice_transpose({4}, {0}, {2}, {0});
  unsure.attributes["sync"] = "maybe";
  const std::vector<std::pair<op::Named, std::string>> refused{
      {{"MatMol"}, "did you mean 'MatMul'"},
      {{"Transpose", {{4}}}, "has a type of its own"},
      {{"MatMul", {{2, 3}}}, "lacks the shape of input 1"},
      {{"MatMul", {{2, 3}, {4, 5}}}, "k is 3 in the first input and 4 in the second"},
      {{"ReduceSum", {{2}, {2}}}, "takes 1 input, but has 2"},
      {{"ReduceSum", {{2}}, {{"dims", Dims{0}}}}, "has no attribute dims"},
      {{"SliceTranspose", {{4}}}, "lacks the attribute offsets"},
      {mistyped, "perm has a value of the wrong type"},
      {unsure, "sync must be 'hardware' or 'soft'"},
  };
  for (const auto& entry : refused) {
    EXPECT_THAT([&] { validate_op(entry.first, DType::float16); }, refuses_with(entry.second));
  }
}

TEST(Operators, AnAttributeThatIsReadAsAnotherTypeIsNamed) {
  const op::Named op = named::slice_transpose({4}, {0}, {2}, {0});
  EXPECT_THAT([&] { op.attribute<double>("perm"); },
              refuses_with("SliceTranspose reads its attribute perm as another type"));
}

TEST(Operators, NeedOnlyTheElementsThatTheirResultsDependOn) {
  EXPECT_EQ(needed_elements(op::Slice{{8, 8}, {1, 1}, {2, 3}}), 6);
  EXPECT_EQ(needed_elements(op::BroadcastTo{{1, 8}, {5, 8}}), 8);
  EXPECT_EQ(needed_elements(named::reduce_sum({5, 8})), 40);
  EXPECT_EQ(needed_elements(named::mat_mul(2, 3, 4, true)), 6 + 12 + 4);
}

}  // namespace
}  // namespace npusim
