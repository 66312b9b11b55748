#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text_file.hpp"
#include "base/units.hpp"
#include "kernels/operator.hpp"
#include "testbench/studies/validate/launch_order.hpp"
#include "testbench/studies/validate/measurements.hpp"
#include "testbench/studies/validate/replay_sequence.hpp"
#include "testbench/workload/case_json.hpp"
#include "tests/fuzz/fuzz_target.hpp"

namespace npusim {
namespace {

void check_cases(const Measurements& measurements) {
  for (const Case& item : measurements.workload.cases) {
    const double us = item.measured.values.at("us");
    require(std::isfinite(us) && us > 0, "a case has a duration");
    if (operator_of(item.step()->op).only_in_plans) continue;
    const Workload again = parse_workload(case_to_json(item).dump(), "output");
    require(again.cases.at(0).job == item.job, "a case is one that a workload could hold");
  }
  skipped_json(measurements.skipped);
}

void check_sequence(const Sequence& sequence) {
  std::vector<bool> written(sequence.tensors.size());
  const auto check_use = [&](const TensorUse& use) {
    const auto& [dtype, view, storage_elements, format] = use.layout;
    require(least_storage(view) <= storage_elements &&
                byte_size({storage_elements}, dtype) <= sequence.tensors.at(use.tensor).bytes(),
            "an operand lies within its tensor");
  };
  for (const SequenceEntry& entry : sequence.entries) {
    for (const TensorUse& input : entry.inputs) {
      check_use(input);
      require(written[input.tensor] ||
                  sequence.tensors[input.tensor].start == SequenceTensor::Start::given,
              "an input is given, or an earlier output");
    }
    check_use(entry.output);
    written[entry.output.tensor] = true;
  }
}

void check_replay(const Profile& profile) {
  std::vector<const ProfiledRow*> rows;
  rows.reserve(profile.launches.size());
  for (const ProfiledRow& row : profile.launches) rows.push_back(&row);
  sort_launches(rows);
  std::map<const ProfiledRow*, Step> steps;
  std::vector<LaunchToReplay> launches;
  for (const ProfiledRow* row : rows) {
    const ProfiledWork& work = *row->work;
    launches.push_back({row, &(steps[row] = work.step ? *work.step : stand_in_for(work))});
  }
  std::size_t entries = 0;
  for (const Sequence& part : replay_sequences(launches, {.entries = 8, .bytes = mib}).parts) {
    check_sequence(part);
    entries += part.entries.size();
  }
  require(entries == launches.size(), "each launch has an entry");
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string text = decode_text(std::string(input));
  const auto measurements = parse_profiler_csv({text}, "input");
  if (!measurements) return;
  check_cases(*measurements);
  check_replay(parse_profile(text, "input").value());
}

}  // namespace npusim
