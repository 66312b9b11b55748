// What a sweep varies: a key, or several that move together, and its values.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

struct SweepAxis {
  std::string key;  // a chip parameter or one of variable_keys(), or several joined by "+"
  std::vector<std::string> values;  // with a part for each key, joined likewise
  std::string own;  // the value that holds without --vary; empty if unknown, or if cases differ

  std::vector<std::string> keys() const;
  bool has_key(std::string_view one) const;
  // One for each key. Throws if there are more or fewer.
  std::vector<std::string> parts(std::string_view value) const;
  // The part for one of its keys.
  std::string part(std::string_view value, std::string_view one) const;

  // These see through spelling: 1e3 is 1000, and a flag's 1 is true.
  bool same_value(std::string_view a, std::string_view b) const;
  std::optional<std::size_t> find(std::string_view value) const;
};

inline constexpr std::string_view key_joint = "+";
std::string join_parts(const std::vector<std::string>& parts);

// Neither "chip" nor a condition.
bool is_parameter_key(std::string_view key);

// The field of a row that holds the key's value; "chip" is the result's own.
std::string field_of_key(std::string_view key);

// In lower case, and without spaces around its keys.
std::string plain_axis_key(std::string_view key);

// With keys and conditions spelt as rows have them. Throws for an unknown key or value of a
// condition, and for repeats. Axes that are never moved at once may share a key.
std::vector<SweepAxis> checked_axes(std::vector<SweepAxis> axes, bool may_share_keys);

}  // namespace npusim
