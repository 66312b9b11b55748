// The report on a program that ran under `npusim exec`: by kernel, by source line, and advice.
#pragma once

#include <string>
#include <vector>

#include "testbench/report/markup.hpp"
#include "testbench/run/program_run.hpp"

namespace npusim {

struct ProgramRun {
  std::string command;
  ProgramRequest request;
  ProgramProfile kernels;  // the costliest first
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
};

double total_us(const KernelProfile& kernel);
// "add.asc:12".
std::string place_of(const LineCounters& line);

// What would make the kernel faster, the likeliest gain first.
Sentences advice_for(const KernelProfile& kernel, const Chip& chip);

std::string program_text(const ProgramRun& run);
std::string program_html(const ProgramRun& run);

}  // namespace npusim
