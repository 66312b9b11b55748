#include "testbench/studies/sweep/limits.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace npusim {
namespace {

NamedAmounts read_amounts(const nlohmann::json& fields, const char* key) {
  const nlohmann::json& object = fields.at(key);
  const auto is_amount = [](const nlohmann::json& it) { return it.is_number() && it >= 0; };
  if (!object.is_object() || !std::all_of(object.begin(), object.end(), is_amount)) {
    fail("{} must give a number for each name", key);
  }
  return object.get<NamedAmounts>();
}

// CSV had no times of single kernels, so it tells only of a plan that has one bound.
std::string lone_bound(const ResultRow& row) {
  const auto differ = [](const KernelRow& a, const KernelRow& b) { return a.bound != b.bound; };
  const bool alike = std::ranges::adjacent_find(row.kernels, differ) == row.kernels.end();
  return alike && !row.is_step() ? condition_text(row.kernels.front().bound)
                                 : std::string(unrecorded_bound);
}

}  // namespace

void add_limit_fields(nlohmann::ordered_json& row, const Result& result) {
  RowLimits limits;
  std::map<std::string, std::int64_t> launches;
  for (const KernelResult& kernel : result.kernels) {
    limits.all_us[condition_text(kernel.bound)] += kernel.us;
    if (kernel.role != Role::copy) continue;
    limits.copy_us[condition_text(kernel.bound)] += kernel.us;
    ++launches[kernel.strategy.empty() ? kernel.op : kernel.op + " (" + kernel.strategy + ")"];
  }
  for (NamedAmounts* times : {&limits.all_us, &limits.copy_us}) {
    for (auto& [bound, us] : *times) us = std::round(us * 1e6) / 1e6;
  }
  row["limits"] = limits.all_us;
  row["copy_limits"] = limits.copy_us;
  row["copy_kernels"] = launches;
}

RowLimits read_limits(const nlohmann::json& fields, const ResultRow& row) {
  if (fields.contains("limits") && fields.contains("copy_limits") &&
      fields.contains("copy_kernels")) {
    return {read_amounts(fields, "limits"), read_amounts(fields, "copy_limits"),
            read_amounts(fields, "copy_kernels")};
  }
  RowLimits limits;
  for (const KernelRow& kernel : row.kernels) {
    const bool copies = kernel.role.value_or(Role::copy) == Role::copy;
    if (copies) ++limits.copy_kernels[kernel.op];
    if (kernel.us == 0) continue;
    limits.all_us[condition_text(kernel.bound)] += kernel.us;
    if (copies) limits.copy_us[condition_text(kernel.bound)] += kernel.us;
  }
  if (limits.all_us.empty() && !row.kernels.empty()) {
    limits.all_us[lone_bound(row)] = row.device_us;
    limits.copy_us[lone_bound(row)] = row.copy_us;
  }
  return limits;
}

}  // namespace npusim
