#include "testbench/studies/sweep/axis.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/search.hpp"
#include "testbench/studies/saved/result_row.hpp"

namespace npusim {
namespace {

using Parts = std::vector<std::string>;

// The sign of an exponent, as in 1e+3, joins nothing.
Parts split_at_joints(std::string_view text) {
  Parts pieces;
  for (std::size_t joint = 0; joint != text.npos; text.remove_prefix(joint + 1)) {
    joint = text.find(key_joint);
    const std::string piece(text.substr(0, joint));
    if (!pieces.empty() && parse_number<double>(trim(join_parts({pieces.back(), piece})))) {
      pieces.back() = join_parts({pieces.back(), piece});
    } else {
      pieces.push_back(piece);
    }
  }
  return pieces;
}

std::string one_spelling(const std::string& key, const std::string& part) {
  if (key == "chip") return part;
  const std::string word = to_lower(part);
  return word == "true" ? "1" : word == "false" ? "0" : value_text(typed_value(word));
}

Parts one_spelling(const SweepAxis& axis, std::string_view value) {
  const Parts keys = axis.keys();
  Parts parts = axis.parts(value);
  std::ranges::transform(keys, parts, parts.begin(),
                         [](const auto& key, const auto& part) { return one_spelling(key, part); });
  return parts;
}

void check_key(const std::string& key) {
  if (!is_parameter_key(key)) return;
  if (const auto meant = closest_name(key, variable_keys())) {
    fail("cannot vary '{}'; did you mean '{}'?", key, *meant);
  }
  find_parameter(key);
}

void check_part(const std::string& key, std::string& part) {
  if (part.empty()) fail("one of the values of {} is empty", key);
  const auto respell = [&](const Condition& condition, auto& word) {
    if (condition.key != key) return;
    parse_word(key, part, word);
    part = condition_text(word);
  };
  RunOptions options;
  for_each_case_condition(respell, options);
  if (key == "planner") planner_for({.planner = part});
}

void check_axis(SweepAxis& axis) {
  axis.key = plain_axis_key(axis.key);
  const Parts keys = axis.keys();
  for (const std::string& key : keys) {
    check_key(key);
    if (std::ranges::count(keys, key) > 1) fail("{} names {} twice", axis.key, key);
  }
  if (axis.values.empty()) fail("{} is varied over no values", axis.key);
  std::set<Parts> seen;
  for (std::string& value : axis.values) {
    Parts parts = axis.parts(value);
    for (std::size_t i = 0; i < keys.size(); ++i) check_part(keys[i], parts[i]);
    value = join_parts(parts);
    if (!seen.insert(one_spelling(axis, value)).second) {
      fail("{} has the value {} twice", axis.key, value);
    }
  }
}

}  // namespace

std::string join_parts(const Parts& parts) { return fmt::to_string(fmt::join(parts, key_joint)); }

Parts SweepAxis::keys() const { return split_at_joints(key); }

bool SweepAxis::has_key(std::string_view one) const { return std::ranges::count(keys(), one) > 0; }

Parts SweepAxis::parts(std::string_view value) const {
  const Parts names = keys();
  if (names.size() == 1) return {std::string(value)};
  Parts pieces = split_at_joints(value);
  // Only the name of a chip's file can hold a joint of its own.
  const auto chip = std::ranges::find(names, "chip") - names.begin();
  while (chip < std::ssize(names) && pieces.size() > names.size()) {
    pieces[chip] = join_parts({pieces[chip], pieces[chip + 1]});
    pieces.erase(pieces.begin() + chip + 1);
  }
  if (pieces.size() != names.size()) {
    fail("{} joins {} keys, so each value needs {} parts joined by '+', but '{}' has {}", key,
         names.size(), names.size(), value, pieces.size());
  }
  for (std::string& piece : pieces) piece = std::string(trim(piece));
  return pieces;
}

std::string SweepAxis::part(std::string_view value, std::string_view one) const {
  const Parts names = keys();
  return parts(value).at(std::ranges::find(names, one) - names.begin());
}

bool SweepAxis::same_value(std::string_view a, std::string_view b) const {
  return !a.empty() && !b.empty() && one_spelling(*this, a) == one_spelling(*this, b);
}

std::optional<std::size_t> SweepAxis::find(std::string_view value) const {
  const auto found =
      std::ranges::find_if(values, [&](const std::string& it) { return same_value(it, value); });
  return found == values.end() ? std::nullopt : std::optional<std::size_t>(found - values.begin());
}

bool is_parameter_key(std::string_view key) { return key != "chip" && !is_case_condition(key); }

std::string field_of_key(std::string_view key) {
  return std::string(key == "chip" ? "base_chip" : key);
}

std::string plain_axis_key(std::string_view key) {
  Parts keys = split_at_joints(key);
  for (std::string& one : keys) one = to_lower(trim(one));
  return join_parts(keys);
}

std::vector<SweepAxis> checked_axes(std::vector<SweepAxis> axes, bool may_share_keys) {
  std::set<std::string> seen;
  for (SweepAxis& axis : axes) {
    check_axis(axis);
    for (const std::string& key : may_share_keys ? Parts{axis.key} : axis.keys()) {
      if (!seen.insert(key).second) fail("{} is varied twice; list its values once", key);
    }
  }
  return axes;
}

}  // namespace npusim
