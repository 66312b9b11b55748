// npusim-cc: its messages, the layouts of projects, and CMake.
#include "tests/programs/commands/compiler.hpp"

namespace npusim {
namespace {

class Driver : public Compiler {
 protected:
  void SetUp() override {
    ASSERT_EQ(shell("cp $IN/library/* $IN/host.hpp . && mv caller.hpp caller.cpp"), 0) << err_;
  }

  // After the script, `program` must be the library's caller.
  void expect_builds(const std::string& script, const std::string& program = "./program") {
    ASSERT_EQ(shell(script), 0) << out_ << err_;
    EXPECT_EQ(shell("$N exec --check -- " + program), 0) << err_;
    EXPECT_EQ(out_, "0: 10 7 4 0\na<<<1>>>(\"b\") \" c<<<2, 0, 0>>>()\n0: 20\n");
  }

  // The programs lie in a build folder, or in the bin of a prefix.
  const std::string prefixes_ = R"sh( "-DCMAKE_PREFIX_PATH=$(dirname $N);$(dirname $N)/.." )sh";
};

// Fuzzing found these.
TEST_F(Driver, TextThatOnlyLooksLikeItsSyntaxGetsAnErrorAtItsLine) {
  for (const char* line :
       {"auto text = R\"(\n# heading)\";", "auto text = R\"(\n# 9223372036854775807)\";"}) {
    write("odd.asc", fmt::format("{}\nint main() {{ <<<1>>>(); }}\n", line));
    EXPECT_NE(shell("$CC odd.asc -o program"), 0);
    EXPECT_THAT(err_, HasSubstr("odd.asc:3: a launch is written")) << line;
  }
}

TEST_F(Driver, ABraceTooManyIsTheCompilersError) {
  write("odd.asc", "}\n__global__ void kernel() {}\n");
  EXPECT_EQ(shell("timeout 120 $CC odd.asc -o program"), 1);
  EXPECT_THAT(err_, HasSubstr("odd.asc:1"));
}

TEST_F(Driver, ErrorsAreAtTheUsersLineAndSayWhatIsLacking) {
  const std::vector<std::string> messages{
      "lib/matmul_intf.h is one of the vendor's headers, npusim lacks it",
      "Sigmoid is from Ascend C or AscendCL, npusim lacks it",
      "npusim lacks Mmad",
      "Add",
      "npusim lacks",
      "misspelt",
      "too many arguments",
      "a kernel cannot call strlen",
      "npusim lacks `new`"};
  for (std::size_t i = 1; i <= messages.size(); ++i) {
    EXPECT_EQ(shell(fmt::format("$CC $IN/mistakes.asc -DMISTAKE={} -o program", i)), 1) << i;
    EXPECT_THAT(err_, names_line("mistakes.asc", std::to_string(i)));
    EXPECT_THAT(err_, HasSubstr(messages[i - 1]));
  }
  EXPECT_THAT(folder_.names(), Not(::testing::Contains("program")));
}

TEST_F(Driver, TheCLibraryIsBarredOnlyToKernels) {
  write("own.asc", R"(#include <cstring>
      #include "kernel_operator.h"
      __aicore__ int get_block_num() { return get_block_idx(); }
      struct Pair {
        __aicore__ Pair(char* text, int = {}) : a{1}, b(SIZE(text)) { CALL; }
        __aicore__ int find() { return bsearch(); }
        __aicore__ int bsearch();
        int on_host(char* text) { return std::strlen(text); }
        int a, b;
      };
      namespace own {
      __aicore__ void memcpy(char*) {}
      __aicore__ void memmove(char*) {}
      __aicore__ int strcmp(char* a, char* b) { return *a - *b; }
      __aicore__ int sorted() { auto qsort = [] { return 1; }; return qsort(); }
      extern "C" __global__ void __aicore__ kernel(char* text) { *text = strcmp(text, text); }
      })");
  EXPECT_EQ(
      shell("$CC -c own.asc -DCALL= -DSIZE=sizeof --launch-headers . && ls aclrtlaunch_kernel.h"),
      0)
      << err_;
  for (const std::string uses :
       {"'-DCALL=a = std::strlen(text)' -DSIZE=sizeof", "-DCALL= -DSIZE=strlen"}) {
    EXPECT_EQ(shell("$CC -c own.asc " + uses), 1);
    EXPECT_THAT(err_, HasSubstr("own.asc:5: a kernel cannot call strlen"));
  }
}

TEST_F(Driver, AReturnedLocalIsDestroyedOnce) {
  write("returns.asc", R"(#include "host.hpp"
      #include "kernel_operator.h"
      struct Tally {
        __gm__ int* count;
        __aicore__ ~Tally() { ++*count; }
      };
      INLINING __aicore__ Tally tally(GM_ADDR y) { Tally made{(__gm__ int*)y}; return made; }
      __global__ void __aicore__ kernel(GM_ADDR y) { const Tally kept = tally(y); }
      struct Owner {
        uint8_t* bytes;
        ~Owner() { aclrtFree(bytes); }
      };
      Owner owned() { Owner made{zeros(4)}; return made; }
      int main() {
        const Owner y = owned();
        kernel<<<1, nullptr, nullptr>>>(y.bytes);
        print_words(y.bytes, 1);
      })");
  for (const std::string options : {"", "-w -Wall -Werror"}) {
    EXPECT_EQ(shell("$CC returns.asc -I$IN -DINLINING= " + options + " && ./a.out"), 0);
    EXPECT_EQ(out_ + err_, "0: 1\n");
  }
  // A real call could then take a struct from device memory unseen.
  EXPECT_EQ(shell("$CC returns.asc -I$IN '-DINLINING=[[gnu::noinline]]'"), 1);
  EXPECT_THAT(err_, ::testing::ContainsRegex("returns.asc:8:.* npusim must inline this call"));
}

TEST_F(Driver, HostCodeBesideAKernelKeepsItsElision) {
  write("member.asc", R"(#include "host.hpp"
      #include "kernel_operator.h"
      __global__ void __aicore__ kernel(int* y) { *y = 5; }
      [[gnu::noinline]] __host__ __aicore__ int blocks(int n) { return BLOCKS; }
      struct alignas(16) Owner {
        uint8_t* bytes;
        Owner() : bytes(zeros(4)) {}
        COPYING
        ~Owner() { if (bytes != nullptr) aclrtFree(bytes); }
      };
      struct Case { Owner y; };
      Case make() { Case made; return made; }
      int main(int argc, char**) {
        const Case it = make();
        kernel<<<blocks(argc), nullptr, nullptr>>>((int*)it.y.bytes);
        print_words(it.y.bytes, 1);
      })");
  EXPECT_EQ(shell("$CC member.asc -I$IN -DBLOCKS=n -DCOPYING= && ./a.out"), 0);
  EXPECT_EQ(out_ + err_, "0: 5\n");

  // Recursion leaves a call in device code, so the class must then say how it moves.
  const std::string compile =
      "$CC member.asc -I$IN '-DBLOCKS=n > 1 ? blocks(n - 1) : 1' -DCOPYING=";
  for (const std::string copying :
       {"", "'Owner(const Owner&) = default;'", "'Owner(Owner* parent);'"}) {
    EXPECT_EQ(shell(compile + copying), 1);
    EXPECT_THAT(err_, ::testing::ContainsRegex("member.asc:4:.* since Owner .member.asc:9. has"));
  }
  EXPECT_EQ(
      shell(compile + "'Owner(Owner&& it) : bytes(it.bytes) { it.bytes = nullptr; }' && ./a.out"),
      0);
  EXPECT_EQ(out_ + err_, "0: 5\n");
}

TEST_F(Driver, NoCallTakesAStructFromDeviceMemoryUnseen) {
  write("calls.asc", R"(#include "host.hpp"
      #include "kernel_operator.h"
      struct Pair { int first, second; };
      __aicore__ Pair swapped(Pair x) { return {x.second, x.first}; }
      __aicore__ Pair same(Pair x) { return x; } __aicore__ Pair elsewhere(Pair);
      __global__ void __aicore__ kernel(Pair* y, bool swaps) {
        auto pointer = swaps ? swapped : same;
        auto lambda = [](Pair x) __attribute__((noipa)) { return Pair{x.second, x.first}; };
        y[0] = {1, 2}, y[1] = CALLEE(y[0]);
      }
      struct Owner { uint8_t* bytes; DESTRUCTOR };
      Owner owned() { Owner made{zeros(16)}; return made; }
      int main() {
        const Owner y = owned();
        kernel<<<1, nullptr, nullptr>>>((Pair*)y.bytes, true);
        print_words(y.bytes, 4);
      })");
  write("other.asc", R"(struct Pair { int first, second; };
      __aicore__ Pair swapped(Pair);
      __aicore__ Pair elsewhere(Pair x) { return swapped(x); })");
  for (const std::string callee : {"pointer", "lambda", "elsewhere"}) {
    const std::string compile = "$CC calls.asc -I$IN -DCALLEE=" + callee;
    EXPECT_EQ(shell(compile + " other.asc -DDESTRUCTOR= && ./a.out"), 0) << err_;
    EXPECT_EQ(out_, "0: 1 2 2 1\n");
    EXPECT_EQ(shell(compile + " '-DDESTRUCTOR=~Owner() { aclrtFree(bytes); }' -c -o calls.o"), 1);
    EXPECT_THAT(err_, ::testing::ContainsRegex("calls.asc:9:.* npusim must inline this call"));
    EXPECT_THAT(folder_.names(), Not(::testing::Contains("calls.o")));
  }
}

TEST_F(Driver, AFileWithoutAKernelSeesItsCallsToo) {
  write("helper.asc", R"(struct Pair { int first, second; };
      [[gnu::noipa]] __aicore__ inline Pair swapped(Pair x) { return {x.second, x.first}; }
      __aicore__ inline void filler(Pair* y) { y[0] = {1, 2}, y[1] = swapped(y[0]); }
      void (*fill)(Pair*) = filler;)");
  write("main.asc", R"(#include "host.hpp"
      extern void (*fill)(struct Pair*);
      __global__ void kernel(Pair* y) { fill(y); }
      int main() {
        uint8_t* y = zeros(16);
        kernel<<<1, nullptr, nullptr>>>((Pair*)y);
        print_words(y, 4);
      })");
  EXPECT_EQ(shell("$CC main.asc helper.asc -I$IN && ./a.out"), 0) << err_;
  EXPECT_EQ(out_, "0: 1 2 2 1\n");
}

TEST_F(Driver, MarkingDeviceCodeLeavesItsFormsColumnsAndSideFilesAlone) {
  write("forms.asc", R"(__aicore__ inline int first() { return RESULT; }
      __aicore__ const int limit = 3;
      __aicore__ int second() { return [](int a) __aicore__ noexcept { return a; }(limit); })");
  EXPECT_EQ(shell("$CC -c forms.asc -DRESULT=1 -Wall -Werror -fstack-usage -o forms.o"), 0) << err_;
  EXPECT_THAT(folder_.names(), ::testing::Contains("forms.su"));
  EXPECT_THAT(folder_.names(), Not(::testing::Contains("forms.ci")));
  EXPECT_EQ(shell("$CC -c forms.asc -DRESULT=absent -o /dev/null"), 1);
  EXPECT_THAT(err_, HasSubstr("forms.asc:1:40: error"));
}

TEST_F(Driver, RefusesBadCommands) {
  for (const auto& [words, message] : {std::pair{"absent.asc", "absent.asc"},
                                       {"kernels.asc -o", "-o needs a value"},
                                       {"kernels.asc -o kernels.asc", "would replace"},
                                       {"kernels.asc --cce-auto-sync=maybe", "on or off"},
                                       {"--operator absent", "absent/op_host"},
                                       {"-c caller.cpp", "in steps, use --launch-headers"},
                                       {"kernels.asc -DFILLING=5", "main"}}) {
    EXPECT_NE(shell(std::string("$CC ") + words), 0) << words;
    EXPECT_THAT(err_, HasSubstr(message));
  }
}

TEST_F(Driver, BuildsALibraryAtOnceOrInSteps) {
  expect_builds("cp kernels.asc kernels.cpp && $CC caller.cpp kernels.cpp -DFILLING=5 -o program");
  expect_builds(
      "$CC -c kernels.asc -D FILLING=5 --launch-headers made -MD && ar rc libk.a kernels.o && $CC "
      "-c caller.cpp -Imade && $CC caller.o -L. -lk",
      "./a.out");
  EXPECT_THAT(folder_.read("kernels.d"),
              AllOf(::testing::StartsWith("kernels.o:"), HasSubstr("range.h")));
}

TEST_F(Driver, ALaunchHeaderSeesThroughTheNamesOfTypes) {
  write("typed.asc", R"(#include "kernel_operator.h"
      typedef float Real;
      namespace own { using Length = uint16_t; }
      enum class Mode : uint8_t { plain };
      template <class T> struct Box { T value; };
      extern "C" {
      __global__ __aicore__ void first(GM_ADDR) {}
      __global__ __aicore__ void second(const Real, own::Length n, Mode, Box<int>, half) {}
      }
      __global__ __aicore__ void third() {})");
  ASSERT_EQ(shell("$CC -c typed.asc --launch-headers . && cat aclrtlaunch_*.h"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("stream, float, uint16_t, uint8_t, const void*, _"));
  EXPECT_THAT(out_, AllOf(HasSubstr("aclrtlaunch_first"), Not(HasSubstr("third"))));
}

TEST_F(Driver, TakesWindowsTextOddPathsAndTheVendorsOptions) {
  expect_builds(R"sh(mkdir 'my src' 'my tmp' && mv range.h caller.cpp host.hpp 'my src' &&
      { printf '\357\273\277'; sed 's/$/\r/' kernels.asc; } >'my src/a kernel.cce' &&
      TMPDIR="$PWD/my tmp" $CC 'my src/a kernel.cce' 'my src/caller.cpp' -o 'my program' \
        -DFILLING=5 --npu-arch=dav-2201 --cce-aicore-arch=dav-c220-vec --cce-auto-sync -O3 \
        -mllvm -cce-aicore-stack-size=0x8000 -std=c++17 -lascendcl -lruntime && rmdir 'my tmp')sh",
                "'./my program'");
}

TEST_F(Driver, CMakeKnowsTheLanguageAsc) {
  ASSERT_EQ(shell("cmake -S $SRC/examples/ascendc -B made" + prefixes_ +
                  "&& cmake --build made --target add"),
            0)
      << out_ << err_;
  EXPECT_EQ(shell("made/add"), 0) << err_;
}

TEST_F(Driver, CMakeBuildsAnAscendcLibrary) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
      project(library CXX)
      include(${CANN}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
      ascendc_library(kernels STATIC kernels.cpp)
      ascendc_compile_definitions(kernels PRIVATE -DFILLING=5)
      add_executable(program caller.cpp)
      target_link_libraries(program PRIVATE kernels))");
  expect_builds(
      "mv kernels.asc kernels.cpp && cmake -S . -B made -DCANN=\"$($CC --print-home)\" && cmake "
      "--build made",
      "made/program");
}

TEST_F(Driver, ServesAsCMakesCxxCompiler) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
      project(add CXX)
      add_executable(add add.cpp)
      target_link_libraries(add PRIVATE ascendcl))");
  ASSERT_EQ(shell("cp $SRC/examples/ascendc/add.asc add.cpp && CXX=$CC cmake -S . -B made && cmake "
                  "--build made"),
            0)
      << out_ << err_;
  EXPECT_EQ(shell("made/add"), 0) << err_;
}

}  // namespace
}  // namespace npusim
