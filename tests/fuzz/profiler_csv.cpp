#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text_file.hpp"
#include "testbench/studies/validate/measurements.hpp"
#include "testbench/workload/case_json.hpp"
#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  const auto measurements = parse_profiler_csv(decode_text(std::string(input)), "input");
  if (!measurements) return;
  for (const Case& item : measurements->workload.cases) {
    const double us = item.measured.values.at("us");
    require(std::isfinite(us) && us > 0, "a case has a duration");
    const Workload again = parse_workload(case_to_json(item).dump(), "output");
    require(again.cases.at(0).job == item.job, "a case is one that a workload could hold");
  }
}
