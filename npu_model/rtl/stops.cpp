#include "npu_model/rtl/stops.hpp"

#include <verilated.h>

#include <utility>

#include "base/error.hpp"

namespace {

thread_local std::optional<std::string> first_stop;

}  // namespace

std::optional<std::string> npusim::rtl::take_stop() { return std::exchange(first_stop, {}); }

// Verilator's hooks. The first two let the cycle end, so that a reset finds the model whole.
void vl_stop(const char* filename, int linenum, const char* /*hier*/) {
  if (!first_stop) first_stop = fmt::format("{}:{}", filename, linenum);
}

void vl_finish(const char* filename, int linenum, const char* hier) {
  vl_stop(filename, linenum, hier);
}

void vl_fatal(const char* filename, int linenum, const char* /*hier*/, const char* msg) {
  npusim::fail("Verilator gave up at {}:{}: {}", filename, linenum, msg);
}
