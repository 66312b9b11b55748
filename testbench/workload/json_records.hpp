// Cuts a text into its JSON objects by their brackets, and leaves the rest to the parser.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

namespace npusim {

inline constexpr int max_json_depth = 64;
inline constexpr int max_json_values = 4'000'000;

struct JsonRecord {
  std::string_view text;
  std::int64_t line = 0;  // of its first character, from 1
  bool too_deep = false;
  bool takes_the_rest = false;  // its end is unknown, so the text is all that was left

  // Throws, naming the cause, unless the text is one object that repeats no key.
  nlohmann::json parse() const;
  void refuse_many_values() const;
};

// The objects may follow each other or stand in an array, on one line each or on many. Lines that
// start with # or // are comments. A record whose brackets do not match ends with its line in
// JSON Lines. Elsewhere it takes the rest, since an object after it might be a part of it.
class JsonRecords {
 public:
  explicit JsonRecords(std::string_view text, std::size_t start = 0) : text_(text), at_(start) {}
  // Of a text that starts after an array's opening bracket.
  static JsonRecords inside_array(std::string_view text) {
    JsonRecords records(text);
    records.in_array_ = true;
    return records;
  }

  std::optional<JsonRecord> next();

  // Whether the last record stood in an array or, at the end, whether that array was left open.
  bool in_array() const { return in_array_; }

 private:
  void skip_between_records();
  bool opens_array() const;
  bool is_json_lines() const;

  std::string_view text_;
  std::size_t at_;
  std::size_t counted_to_ = 0;
  std::int64_t line_ = 1;
  bool in_array_ = false;
};

}  // namespace npusim
