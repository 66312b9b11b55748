// Keeps a case from running as if part of it had not been written.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/workload/conditions.hpp"
#include "testbench/workload/near_miss.hpp"

namespace npusim {
namespace {

// A case runs without these, but differently. The common ones belong to every kind of case.
std::vector<std::string_view> common_keys() {
  std::vector<std::string_view> keys{"dtype",          "chip",        "clock_mhz", "count",
                                     "matmul_operand", "measured_us", "data",      "expect"};
  for_each_case_condition([&](const Condition& condition) { keys.push_back(condition.key); });
  return keys;
}
std::vector<std::string_view> optional_keys() {
  std::vector<std::string_view> keys = common_keys();
  keys.insert(keys.begin() + 1,
              {"offset", "storage_offset", "storage", "dst", "to_dtype", "format", "sync"});
  return keys;
}

constexpr auto required_keys = std::to_array<std::string_view>(
    {"view", "shape", "strides", "input", "output", "perm", "offsets", "size", "begin", "end",
     "step", "to_format", "m", "k", "n"});

bool is_among(const auto& keys, const std::string& plain) {
  return std::ranges::count(keys, plain, plain_key) > 0;
}

bool is_option(const std::string& plain) {
  std::vector<std::string_view> keys{"set", "timing_only", "check"};
  for_each_condition([&](const Condition& condition) { keys.push_back(condition.key); });
  return is_among(keys, plain);
}

// "model" and "node" are no slips.
bool may_be_remark(std::string_view key) {
  bool found = false;
  for_each_case_condition([&](const Condition& it) { found |= it.key == key && it.may_be_remark; });
  return found;
}

// As "ub.kib": 96, or as "ub": {"kib": 96}.
bool sets_chip_parameter(const std::string& plain, const nlohmann::json& value) {
  static const std::set<std::string> keys = [] {
    std::set<std::string> all;
    for (const Parameter& parameter : chip_parameters()) all.insert(plain_key(parameter.key));
    return all;
  }();
  if (!value.is_object()) return keys.contains(plain);
  return std::ranges::any_of(
      value.get_ref<const nlohmann::json::object_t&>(),
      [&](const auto& inner) { return keys.contains(plain + "." + plain_key(inner.first)); });
}

// Beside the name of an array's file, a faint likeness to the key is enough.
bool names_array_for(const std::string& plain, const nlohmann::json& value,
                     std::string_view meant) {
  const bool array = value.is_string() && to_lower(value.get<std::string>()).ends_with(".npy");
  return array && (meant == "data" || meant == "expect") &&
         (plain.starts_with(meant) ||
          edit_distance(plain.substr(0, 16), meant) <= meant.size() / 3);
}

}  // namespace

bool is_key_of_every_case(std::string_view key) {
  return key == "name" || key == "op" || is_among(common_keys(), plain_key(key));
}

void refuse_ignored_keys(Fields& fields, std::string_view place,
                         std::vector<std::string_view> meant_keys) {
  std::ranges::copy(optional_keys(), std::back_inserter(meant_keys));
  for (const auto& [key, value] : fields.unread_keys()) {
    const std::string plain = plain_key(key);
    const std::string label = fields.label(excerpt(key));
    if (is_among(optional_keys(), plain) || is_among(required_keys, plain)) {
      fail("{} does not apply to {}", label, place);
    }
    if (is_option(plain)) fail("{} is an option of the run, not a case's key", label);
    if (sets_chip_parameter(plain, *value)) {
      fail("{} is a chip parameter; give it with --set, or in a file that chip names", label);
    }
    for (const std::string_view meant : meant_keys) {
      if ((is_near_miss(key, meant) || names_array_for(plain, *value, meant)) &&
          !fields.has(meant) && !may_be_remark(meant)) {
        fail("unknown key '{}'; did you mean '{}'? If it is only a remark, rename it", label,
             fields.label(meant));
      }
    }
  }
}

}  // namespace npusim
