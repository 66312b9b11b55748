#include "testbench/workload/workload.hpp"

#include <nlohmann/json.hpp>

#include "base/text_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  for (const Case& item : parse_workload(decode_text(std::string(input)), "input").cases) {
    // Writing JSON throws for text that is not UTF-8.
    const std::string line = case_to_json(item).dump();
    if (item.bad() != nullptr) continue;
    const Workload again = parse_workload(line, "output");
    require(again.cases.size() == 1 && again.cases[0].job == item.job,
            "a case reads back the same");
  }
}
