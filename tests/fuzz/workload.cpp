#include "testbench/workload/workload.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "tests/fuzz/fuzz_target.hpp"

namespace npusim {
namespace {

// A sequence is written with other names and another order for its tensors, and with its repeats
// written out. So this numbers the tensors by their first use, and drops what only messages show.
Sequence normalized(Sequence sequence) {
  const std::vector<SequenceTensor> declared = std::exchange(sequence.tensors, {});
  std::map<std::size_t, std::size_t> numbers;
  const auto renumber = [&](TensorUse& use) {
    const auto [number, is_new] = numbers.try_emplace(use.tensor, numbers.size());
    if (is_new) sequence.tensors.emplace_back(declared[use.tensor]).name.clear();
    use.tensor = number->second;
  };
  for (SequenceEntry& entry : sequence.entries) {
    std::ranges::for_each(entry.inputs, renumber);
    renumber(entry.output);
    entry.place.clear();
  }
  return sequence;
}

bool is_same_job(const Case& a, const Case& b) {
  if (a.sequence() == nullptr || b.sequence() == nullptr) return a.job == b.job;
  return normalized(*a.sequence()) == normalized(*b.sequence());
}

}  // namespace
}  // namespace npusim

void npusim::fuzz(std::string_view input) {
  for (const Case& item : parse_workload(decode_text(input), "input").cases) {
    // Writing JSON throws for text that is not UTF-8.
    const std::string line = case_to_json(item).dump();
    if (item.bad() != nullptr) continue;
    const Workload again = parse_workload(line, "output");
    require(again.cases.size() == 1 && is_same_job(again.cases[0], item),
            "a case reads back the same");
  }
}
