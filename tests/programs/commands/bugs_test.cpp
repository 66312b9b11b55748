// Each kind of bug is named at the user's line, and the mended kernel draws no alarm.
#include <csignal>
#include <map>

#include "tests/programs/commands/compiler.hpp"

namespace npusim {
namespace {

class Bugs : public Compiler {
 protected:
  void compile(const std::string& options = "") {
    ASSERT_EQ(shell("$CC $IN/bugs.asc -o bugs " + options), 0) << err_;
  }

  void expect_found(const std::string& bug, const std::string& kind,
                    const std::string& options = "--check", int status = 1) {
    SCOPED_TRACE(bug);
    const std::string command = fmt::format("$N exec {} -- ./bugs {}", options, bug);
    EXPECT_EQ(shell(command), status);
    // The report names the kernel and its lines too, so only the error itself counts.
    const std::size_t start = std::min(err_.find("error: "), err_.size());
    const std::string error = err_.substr(start, err_.find('\n', start) - start) + '\n';
    EXPECT_THAT(error, HasSubstr(kind));
    EXPECT_THAT(error, names_line("bugs.asc", bug));
    EXPECT_EQ(shell(command + " mended"), 0) << err_;
  }
};

TEST_F(Bugs, RacesAreFoundWithoutAutomaticSynchronisation) {
  compile("--cce-auto-sync=off");
  expect_found("missing_barrier", "missing barrier on VECTOR");
  expect_found("scalar_read", "no flag");
  expect_found("scalar_write", "missing flag between SCALAR and MTE3");
}

TEST_F(Bugs, ATailThatSomethingElseHasWrittenDrawsNoAlarm) {
  write("patch.asc", R"(#include "host.hpp"
      #include "kernel_operator.h"
      using namespace AscendC;
      __global__ void __aicore__ kernel(int* y) {
        GlobalTensor<int> gm;
        gm.SetGlobalBuffer(y);
        LocalTensor<int> tile(TPosition::VECCALC, 0, 16);
        for (const int count : {16, 10}) {
          if (count == 10) tile.SetValue(8, 1), tile.SetValue(9, 2);
          DataCopy(tile, gm, count), PipeBarrier<PIPE_ALL>();
        }
        y[16] = tile.GetValue(9);
        #line 50 "fill.h"
        DataCopy(tile, gm, 16), PipeBarrier<PIPE_ALL>();
        #line 50 "patch.asc"
        DataCopy(tile, gm, 10), PipeBarrier<PIPE_ALL>();
        y[17] = tile.GetValue(9);
        DataCopy(gm[32], tile, 10);
      }
      int main() {
        int* y = (int*)zeros(256);
        kernel<<<1, nullptr, nullptr>>>(y);
        aclrtSynchronizeDevice();
        const int tail[]{3, 4};
        aclrtMemcpy(y + 40, sizeof tail, tail, sizeof tail, ACL_MEMCPY_HOST_TO_DEVICE);
        print_words((uint8_t*)(y + 39), 3);
      })");
  EXPECT_EQ(shell("$CC patch.asc -I$IN && $N exec --check -- ./a.out"), 0) << err_;
  EXPECT_EQ(out_, "0: 0 3 4\n");
  EXPECT_THAT(err_, Not(HasSubstr("warning")));
}

TEST_F(Bugs, AutomaticSynchronisationMendsOnlyScalarAndVectorRaces) {
  compile();
  EXPECT_EQ(shell("for bug in missing_barrier scalar_read scalar_write; do $N exec --check -- "
                  "./bugs $bug || exit; done"),
            0)
      << err_;
  EXPECT_EQ(out_, "0: 0 0\n0: 1 0\n0: 1 1\n");
  expect_found("missing_flag", "missing flag between MTE2 and VECTOR");
  expect_found("same_bytes", "two cores write the same bytes");
  expect_found("freed_early", "a buffer is freed early");
}

TEST_F(Bugs, BadAddressesAndUnwrittenMemoryAreFound) {
  compile();
  expect_found("load_tail", "outside the allocation");
  expect_found("store_tail", "32 bytes");
  expect_found("queue_tail", "32 bytes past the end of the buffer");
  expect_found("next_buffer", "32 bytes past the end of the buffer");
  expect_found("next_element", "4 bytes past the end of the buffer");
  expect_found("long_store", "32 bytes past the end of the buffer");
  expect_found("dropped_tail", "rounds its count down");
  expect_found("dropped_whole", "rounds its count down");
  expect_found("stale_tail", "never written");
  expect_found("stale_result", "never written");
  expect_found("stale_whole", "never written");
  expect_found("no_value", "never written");
  expect_found("exact_tail", "never written");
  expect_found("next_value", "4 bytes past the end of the buffer");
  expect_found("too_many_kept", "224 bytes past the end of the buffer");
  expect_found("misaligned_move", "not a multiple of 32 bytes");
  expect_found("misaligned_vector", "not a multiple of 32 bytes");
  expect_found("unwritten_buffer", "never written");
  expect_found("unwritten_memory", "never written");
  expect_found("host_pointer", "host memory");
  expect_found("host_load", "host memory");
  expect_found("device_pointer", "follows the device's pointer", "", 128 + SIGSEGV);
  expect_found("freed_memory", "was freed");
}

TEST_F(Bugs, DownloadedPaddingAndGapsDrawAWarning) {
  compile();
  for (const auto& [bug, warning] : std::map<std::string, std::string>{
           {"padded", "no value, next to .* bugs.asc"},
           {"dropped_start", "no value, next to .* bugs.asc"},
           {"cleared_tail", "holds what it did before: the store at bugs.asc"},
           {"dropped_all", "which nothing has written"}}) {
    EXPECT_EQ(shell("$N exec --check --html page.html -- ./bugs " + bug), 0) << err_;
    EXPECT_THAT(err_, ::testing::ContainsRegex("warning: .* " + warning)) << bug;
    EXPECT_THAT(folder_.read("page.html"),
                ::testing::ContainsRegex("gave 1 warning.*Warning: .* " + warning));
    EXPECT_EQ(shell("$N exec --check -- ./bugs " + bug + " mended"), 0);
    EXPECT_THAT(err_, Not(HasSubstr("warning"))) << bug;
  }
}

TEST_F(Bugs, TheScalarCacheWritesBackWholeLines) {
  compile();
  expect_found("one_line", "two cores write one cache line");
  expect_found("line_gone_back", "two cores write one cache line");
  expect_found("not_flushed", "missing DataCacheCleanAndInvalid");
  expect_found("flushed_late", "missing DataCacheCleanAndInvalid");
  // Each core writes a 7, and the later line brings back the other's 0.
  EXPECT_EQ(shell("$N exec -- ./bugs one_line"), 0) << err_;
  EXPECT_THAT(out_, ::testing::AnyOf("0: 7 0\n", "0: 0 7\n"));
}

TEST_F(Bugs, WhatWouldStopTheChipNeedsNoCheck) {
  compile();
  expect_found("never_freed", "can never give a tensor", "");
  expect_found("never_queued", "can never give a tensor", "");
  expect_found("huge_array", "a stack overflow", "");
  expect_found("recursion", "a stack overflow", "");
  expect_found("local_array", "past the end of a local array", "");
  expect_found("counting_moves", "1000 moves and vector calls", "--timeout 0.001");
  expect_found("gather_in_place", "cannot work in place", "");
  expect_found("half_index", "npusim lacks ORDER_ONLY_INDEX", "");
  expect_found("atomic", "an atomic operation", "");
  expect_found("division", "the divisor is 0", "");
  expect_found("assertion", "x starts with a count", "");
  for (const char* loop : {"empty_loop", "polling", "moving_loop"})
    expect_found(loop, "an endless loop", "");
  expect_found("counting_loop", "an endless loop", "--timeout 0.001");

  EXPECT_EQ(shell("$N exec --html page.html -- ./bugs division"), 1);
  EXPECT_THAT(folder_.read("page.html"), HasSubstr("There was a fault before any launch ended."));

  // Alone, the program gets the vendor's codes, and keeps its own exit status.
  EXPECT_EQ(shell("./bugs assertion && ./bugs empty_loop"), 0);
  EXPECT_THAT(out_, ::testing::MatchesRegex("507035:.*\n507034:.*\n"));
  EXPECT_THAT(err_, names_line("bugs.asc", "assertion"));
}

}  // namespace
}  // namespace npusim
