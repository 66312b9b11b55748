// Verilator's hook for $fatal, $stop and failed assertions, which would otherwise end the process.
#include <verilated.h>

#include "base/error.hpp"

void vl_fatal(const char* filename, int linenum, const char* /*hier*/, const char* msg) {
  npusim::fail("the RTL stopped at {}:{}: {}", filename, linenum, msg);
}
