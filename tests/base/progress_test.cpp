#include "base/progress.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

#include "base/log.hpp"
#include "base/progress_bar.hpp"

namespace npusim {
namespace {

TEST(Progress, InnerWorkIsPartOfThePresentItem) {
  Progress cases(4);
  cases.advance();
  {
    double under_way = 1;
    Progress kernels(10, [&] { return under_way; });
    for (int kernel = 0; kernel < 4; ++kernel) kernels.advance();
    EXPECT_DOUBLE_EQ(cases.share(), (1 + (4 + 1) / 10.0) / 4);
    under_way = 0;
    EXPECT_DOUBLE_EQ(cases.share(), 1.5 / 4) << "it never falls";
  }
  cases.advance();
  EXPECT_DOUBLE_EQ(cases.share(), 0.5);
  EXPECT_THAT(progress_line(cases),
              ::testing::MatchesRegex(R"((\[#* *\] )?50%, 2/4, about .* left)"));
}

TEST(Progress, OneItemIsShownAsAPercentage) {
  Progress step(1, [] { return 0.25; });
  EXPECT_THAT(progress_line(step), ::testing::HasSubstr("25%, about "));
}

TEST(Progress, TheBarMakesWayForMessagesAndLeavesAtTheEnd) {
  int hidden = 0;
  const Watch watch({.hide = [&] { ++hidden; }});
  {
    const Progress outer(1);
    {
      const Progress inner(1);
    }
    EXPECT_EQ(hidden, 0);
    log_error("a message");
    EXPECT_EQ(hidden, 1);
  }
  EXPECT_EQ(hidden, 2);
}

TEST(Progress, WhatAPollThrowsPassesHandlersOfErrors) {
  const Watch watch({.poll = [] { throw std::runtime_error("stop"); }});
  const auto work = [] {
    try {
      for (;;) pulse();
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  };
  EXPECT_THROW(work(), Interruption);
}

}  // namespace
}  // namespace npusim
