// The way from one chip to another, a section of parameters at a time.
#pragma once

#include <string>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "testbench/studies/sweep/axis.hpp"

namespace npusim {

struct ChipWalk {
  std::vector<SweepAxis> steps;  // each joins the keys that it changes, and has one value
  std::vector<Chip> chips;       // the start, and the chip after each step
};

// A step that would leave the chip invalid is joined to the next. Throws if the chips are alike.
ChipWalk plan_walk(const Chip& from, const Chip& to);

// Its sections: "ub", or "dma+l2".
std::string step_name(const SweepAxis& step);

}  // namespace npusim
