#include "testbench/workload/workload.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "tests/fuzz/fuzz_target.hpp"

namespace npusim {
namespace {

// A sequence is written with other names for its tensors, and with its repeats written out.
bool does_the_same(const SequenceEntry& a, const SequenceEntry& b) {
  return a.step == b.step && a.output.layout == b.output.layout && a.stream == b.stream &&
         a.from == b.from &&
         std::ranges::equal(a.inputs, b.inputs, {}, &TensorUse::layout, &TensorUse::layout);
}

bool is_same_job(const Case& a, const Case& b) {
  if (a.sequence() == nullptr || b.sequence() == nullptr) return a.job == b.job;
  return std::ranges::equal(a.sequence()->entries, b.sequence()->entries, does_the_same);
}

}  // namespace
}  // namespace npusim

void npusim::fuzz(std::string_view input) {
  for (const Case& item : parse_workload(decode_text(std::string(input)), "input").cases) {
    // Writing JSON throws for text that is not UTF-8.
    const std::string line = case_to_json(item).dump();
    if (item.bad() != nullptr) continue;
    const Workload again = parse_workload(line, "output");
    require(again.cases.size() == 1 && is_same_job(again.cases[0], item),
            "a case reads back the same");
  }
}
