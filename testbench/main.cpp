// The npusim program.
#include "testbench/cli/command_line.hpp"

int main(int argc, char** argv) { return npusim::run_command_line(argc, argv); }
