// The library's host program, which the tests copy to a .cpp file. It has no device code.
#include "aclrtlaunch_count_up.h"
#include "host.hpp"
#include "range.h"

const char* launch_fill(void* stream, uint8_t* y);

int main() {
  uint8_t* y = zeros(128);
  Range range{10, -3};
  ACLRT_LAUNCH_KERNEL(count_up)(1, nullptr, y, &range, 3);
  print_words(y, 4);
  std::puts(launch_fill(nullptr, y + 64));
  print_words(y + 64, 1);
}
