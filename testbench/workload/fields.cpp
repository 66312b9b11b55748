#include "testbench/workload/fields.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "testbench/workload/near_miss.hpp"

namespace npusim {
namespace {

using nlohmann::json;

template <class Number>
std::optional<Number> quoted_number(const json& value) {
  if (!value.is_string()) return std::nullopt;
  std::string_view text = trim(value.get_ref<const std::string&>());
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_number<Number>(text);
}

std::int64_t to_integer(const json& value, std::string_view field) {
  if (value.is_number_integer() &&
      (!value.is_number_unsigned() || value.get<std::uint64_t>() <= INT64_MAX)) {
    return value.get<std::int64_t>();
  }
  if (const auto exact = quoted_number<std::int64_t>(value)) return *exact;
  const std::optional<double> number = to_number(value);
  if (!number || *number != std::trunc(*number)) {
    fail("{} holds {}, which is not a whole number", field, json_excerpt(value));
  }
  // Past 2^53 a double may not be the number that was written.
  if (std::abs(*number) > 0x1p53)
    fail("{} holds {}, which is too large", field, json_excerpt(value));
  return static_cast<std::int64_t>(*number);
}

}  // namespace

std::string json_excerpt(const json& value) {
  return excerpt(value.dump(-1, ' ', false, json::error_handler_t::replace));
}

std::optional<double> to_number(const json& value) {
  const auto number = value.is_number() ? value.get<double>() : quoted_number<double>(value);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

Dims to_dims(const json& value, std::string_view field) {
  if (!value.is_array())
    fail("{} must be a list such as [8, 64], not {}", field, json_excerpt(value));
  if (value.size() > max_rank) {
    fail("{} has {} axes, and the limit is {}", field, value.size(), max_rank);
  }
  Dims dims;
  dims.reserve(value.size());
  for (const json& entry : value) dims.push_back(to_integer(entry, field));
  return dims;
}

Fields::Fields(const json& object, std::string prefix) : prefix_(std::move(prefix)) {
  entries_.reserve(object.size());
  for (const auto& [key, value] : object.get_ref<const json::object_t&>()) {
    if (!value.is_null()) entries_.push_back({key, plain_key(key), &value});
  }
}

Fields::Entry* Fields::entry_for(std::string_view key) {
  const std::string plain = plain_key(key);
  Entry* found = nullptr;
  for (Entry& entry : entries_) {
    if (entry.plain != plain) continue;
    if (found != nullptr) {
      fail("{} is given twice, as '{}' and as '{}'", label(key), excerpt(found->key),
           excerpt(entry.key));
    }
    found = &entry;
  }
  return found;
}

const json* Fields::find(std::string_view key) {
  Entry* entry = entry_for(key);
  if (entry == nullptr) return nullptr;
  entry->read = true;
  return entry->value;
}

const json& Fields::require(std::string_view key) {
  if (const json* value = find(key)) return *value;
  for (const auto& [other, value] : unread_keys()) {
    if (may_stand_for(other, key)) {
      fail("{} is missing; is '{}' meant to be it?", label(key), excerpt(other));
    }
  }
  fail("{} is missing", label(key));
}

std::int64_t Fields::integer(std::string_view key) { return to_integer(require(key), label(key)); }

double Fields::number(std::string_view key) {
  const json& value = require(key);
  const std::optional<double> number = to_number(value);
  if (!number)
    fail("{} holds {}, which is not a number such as 1.5", label(key), json_excerpt(value));
  return *number;
}

Dims Fields::dims(std::string_view key) { return to_dims(require(key), label(key)); }

DType Fields::dtype(std::string_view key) {
  const std::string name = excerpt(text(key));
  try {
    return parse_dtype(name);
  } catch (const Error& error) {
    if (label(key) == "dtype") throw;
    fail("{}: {}", label(key), error.what());
  }
}

std::string Fields::text(std::string_view key) {
  const json& value = require(key);
  if (value.is_structured()) fail("{} must be text, not {}", label(key), json_excerpt(value));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Fields Fields::object(std::string_view key) {
  const json& value = require(key);
  if (!value.is_object()) fail("{} must be a JSON object, not {}", label(key), json_excerpt(value));
  return Fields(value, label(key) + ".");
}

std::int64_t Fields::integer_or(std::string_view key, std::int64_t absent) {
  return has(key) ? integer(key) : absent;
}

std::string Fields::text_or_empty(std::string_view key) { return has(key) ? text(key) : ""; }

bool Fields::flag(std::string_view key) {
  const json* value = find(key);
  if (value == nullptr) return false;
  const std::string word = to_lower(trim(text(key)));
  if (word == "true" || word == "yes" || to_number(*value) == 1) return true;
  if (word == "false" || word == "no" || to_number(*value) == 0) return false;
  fail("{} must be true or false, not {}", label(key), json_excerpt(*value));
}

std::vector<std::pair<std::string_view, const json*>> Fields::unread_keys() const {
  std::vector<std::pair<std::string_view, const json*>> keys;
  for (const Entry& entry : entries_) {
    if (!entry.read) keys.emplace_back(entry.key, entry.value);
  }
  return keys;
}

std::string read_remark(Fields& fields, std::string_view key) {
  const json* value = fields.find(key);
  return value != nullptr && value->is_structured() ? json_excerpt(*value)
                                                    : fields.text_or_empty(key);
}

}  // namespace npusim
