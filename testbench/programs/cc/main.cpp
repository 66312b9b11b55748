// The npusim-cc program.
#include "testbench/programs/cc/build.hpp"

int main(int argc, char** argv) { return npusim::cc::run_compiler({argv + 1, argv + argc}); }
