// npusim with another scheduler on its control processor.
#include "npu_model/replacements.hpp"
#include "oldest_first.hpp"
#include "testbench/cli/command_line.hpp"

int main(int argc, char** argv) {
  npusim::replace_firmware(npusim::firmware_of<OldestFirst>("oldest-first"));
  return npusim::run_command_line(argc, argv);
}
