// The fields of a JSON object, read the way people write them: keys in any letter case, null for
// absent, and 8.0 or "8" for 8. Errors name the field.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.hpp"

namespace npusim {

// The start of a user's value, short enough for a message.
std::string json_excerpt(const nlohmann::json& value);

std::optional<double> to_number(const nlohmann::json& value);
Dims to_dims(const nlohmann::json& value, std::string_view field);

class Fields {
 public:
  // `prefix` goes before the keys in messages, as in "dst.". The object must outlive this.
  explicit Fields(const nlohmann::json& object, std::string prefix = "");

  // Null when absent.
  const nlohmann::json* find(std::string_view key);
  bool has(std::string_view key) { return entry_for(key) != nullptr; }

  // These throw when the field is absent.
  std::int64_t integer(std::string_view key);
  double number(std::string_view key);
  Dims dims(std::string_view key);
  DType dtype(std::string_view key);
  std::string text(std::string_view key);
  Fields object(std::string_view key);

  std::int64_t integer_or(std::string_view key, std::int64_t absent);
  std::string text_or_empty(std::string_view key);
  bool flag(std::string_view key);

  // The keys, with their values, that nobody took; `has` takes none.
  std::vector<std::pair<std::string_view, const nlohmann::json*>> unread_keys() const;

  std::string label(std::string_view key) const { return prefix_ + std::string(key); }

 private:
  struct Entry {
    std::string_view key;
    std::string plain;
    const nlohmann::json* value = nullptr;
    bool read = false;
  };

  Entry* entry_for(std::string_view key);
  const nlohmann::json& require(std::string_view key);

  std::string prefix_;
  std::vector<Entry> entries_;
};

// A free-form field as text, so that no value of it spoils a case.
std::string read_remark(Fields& fields, std::string_view key);

}  // namespace npusim
