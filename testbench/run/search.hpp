// `best-stock` and `best`: planners that simulate candidate plans and keep the fastest.
#pragma once

#include <string_view>

#include "host_rt/planners/planner.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

// Makes find_planner and all_planners know both; they then search with a cold L2.
void register_search_planners();

bool is_search_planner(std::string_view name);

// The planner that the conditions name. One that searches does so under these conditions, so that
// its choice is the fastest for the run that follows. Throws for an unknown name.
Planner planner_for(const Conditions& conditions);

}  // namespace npusim
