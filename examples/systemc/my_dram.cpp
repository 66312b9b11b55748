// npusim with a DRAM model in place of its HBM, in every command.
#include "banked_dram.hpp"
#include "npu_model/systemc/memory_socket.hpp"
#include "testbench/cli/command_line.hpp"

int main(int argc, char** argv) {
  npusim::replace_memory(npusim::memory_of<BankedDram>("banked-dram"));
  return npusim::run_command_line(argc, argv);
}
