#include "testbench/studies/validate/measurements.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/studies/validate/profile.hpp"
#include "testbench/studies/validate/score.hpp"
#include "testbench/studies/validate/wanted_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

// Makes one case of the launches that did the same work under the same conditions.
class LaunchMerger {
 public:
  explicit LaunchMerger(const Profile& profile)
      : profile_(profile), result_{{.name = profile.name}, {}, profile.chip} {}

  Measurements merge() && {
    std::vector<const ProfiledRow*> usable;
    for (const ProfiledRow& launch : profile_.launches) {
      if (launch.communicates) {
        skip(launch, "communication is not simulated", false);
      } else if (!launch.work->step) {
        skip(launch, launch.work->problem, launch.work->spoiled);
      } else if (!launch.fault.empty()) {
        skip(launch, launch.fault, true);
      } else {
        usable.push_back(&launch);
        double& highest = highest_miss_rates_[key_of(*launch.work)];
        highest = std::max(highest, launch.miss_rate.value_or(0));
      }
    }
    for (const ProfiledRow* launch : usable) {
      const std::size_t index = case_index(*launch);
      samples_[index]["us"].push_back(launch->us);
      for (const auto& [key, value] : launch->counters) samples_[index][key].push_back(value);
    }
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      for (const auto& [key, values] : samples_[i]) {
        result_.workload.cases[i].measured.values[key] = percentile(values, 50);
      }
    }
    std::ranges::copy(profile_.skipped, std::back_inserter(result_.skipped));
    return std::move(result_);
  }

 private:
  void skip(const ProfiledRow& launch, const std::string& reason, bool failed) {
    result_.skipped.push_back(profile_.skipping(launch, reason, failed));
  }

  // Equal for rows that differ only in what does not matter, such as the name of a plain format.
  const std::string& key_of(const ProfiledWork& work) {
    std::string& key = keys_[&work];
    if (key.empty()) {
      const Step& step = work.step.value();
      key = fmt::format("{} {} {}", op_to_json(step.op).dump(), dtype_name(step.dtype),
                        work.operands.guess);
    }
    return key;
  }

  // A launch whose code is partly in the cache has few misses beside the others of its shape.
  std::optional<CodeState> code_state(const ProfiledRow& launch) {
    if (!launch.miss_rate) return std::nullopt;
    const double highest = highest_miss_rates_.at(key_of(*launch.work));
    const bool warm = *launch.miss_rate == 0 || 3 * *launch.miss_rate < highest;
    return warm ? CodeState::warm : CodeState::cold;
  }

  std::size_t case_index(const ProfiledRow& launch) {
    const std::optional<CodeState> code = code_state(launch);
    std::vector<Case>& cases = result_.workload.cases;
    const auto [place, is_new] = case_places_.try_emplace(
        {key_of(*launch.work), code, launch.compiled_in, launch.on_ai_cpu}, cases.size());
    if (!is_new) {
      ++cases[place->second].count;
      return place->second;
    }
    const Step& step = launch.work->step.value();
    const std::string_view kernel = op_name(step.op);
    Case item{.name = fmt::format("{}#{}", kernel, ++cases_of_kernel_[kernel]),
              .origin = profile_.origin(launch.line),
              .job = step};
    item.measured.assumed = launch.work->operands.guess;
    if (launch.on_ai_cpu) item.measured.unit = "ai_cpu";
    item.code = code;
    if (launch.compiled_in) item.mode = LaunchMode::graph;
    cases.push_back(std::move(item));
    samples_.emplace_back();
    return place->second;
  }

  const Profile& profile_;
  Measurements result_;
  std::vector<std::map<std::string, std::vector<double>>> samples_;  // for each case
  std::map<const ProfiledWork*, std::string> keys_;
  std::map<std::string, double> highest_miss_rates_;
  std::map<std::tuple<std::string, std::optional<CodeState>, bool, bool>, std::size_t> case_places_;
  std::map<std::string_view, int> cases_of_kernel_;
};

}  // namespace

std::optional<Measurements> parse_profiler_csv(const SalvagedText& file, const std::string& name,
                                               const RunOptions& options) {
  const std::optional<Profile> profile = salvaged_profile(file, name, options);
  return profile ? std::optional(LaunchMerger(*profile).merge()) : std::nullopt;
}

Measurements load_measurements(const std::string& path, const RunOptions& options) {
  const SalvagedText file = read_measured_file(path);
  const std::string& text = file.text;
  const std::string name = input_name(path);
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  if (!is_json) {
    if (auto measurements = parse_profiler_csv(file, name, options))
      return std::move(*measurements);
  }
  if (!is_json && text.find("measured_us") == std::string::npos) {
    if (!file.loss.empty()) fail("{}: {}", name, file.loss);
    fail("{}: {}", name,
         wanted_file_message(text,
                             "it holds neither cases with measured_us nor a profiler's table, "
                             "which has a column 'Duration(us)' or 'Task Duration(us)'"));
  }
  return {.workload = parse_salvaged_workload(file, name, path.substr(0, path.rfind('/') + 1))};
}

}  // namespace npusim
