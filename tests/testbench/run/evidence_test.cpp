#include "testbench/run/evidence.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "host_rt/kernel_table.hpp"
#include "testbench/run/runner.hpp"

namespace npusim {
namespace {

TEST(Evidence, BelongsToTheStockRegistration) {
  Runner runner;
  const auto evidence = [&] {
    const Case item{.job = Step{op::Transpose{{64, 64}, {1, 0}}, DType::float16}};
    return runner.run(item, {}).kernels.at(0).evidence;
  };
  const std::string stock_only = describe_registered_kernels();
  EXPECT_THAT(stock_only, ::testing::HasSubstr("\nCast stock 0\n"));
  EXPECT_EQ(evidence(), Evidence::calibrated);
  EXPECT_EQ(describe_registered_kernels(), stock_only);

  Kernel own = *std::ranges::find(stock_kernels(), "Transpose", &Kernel::name);
  own.variants.push_back({.key = 99, .vector = own.variants.front().vector});
  register_kernel(own);
  EXPECT_EQ(evidence(), Evidence::unmeasured);
  EXPECT_THAT(describe_registered_kernels(),
              ::testing::ContainsRegex("\nTranspose registered [0-9,]+,99\n"));

  unregister_kernel("Transpose");
  EXPECT_EQ(evidence(), Evidence::calibrated);
  EXPECT_EQ(describe_registered_kernels(), stock_only);
}

TEST(Evidence, DoesNotComeWithAFamilysName) {
  Chip chip = load_chip("910a");
  chip.family = "910b";
  EXPECT_EQ(operator_evidence(chip, find_operator("Transpose"), mib), Evidence::extrapolated);
}

}  // namespace
}  // namespace npusim
