// The words, numbers and lists of an expression, in Python's syntax.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "base/shape.hpp"

namespace npusim {

// Each call passes over the blanks before what it reads.
class ExpressionText {
 public:
  explicit ExpressionText(std::string_view text) : rest_(text), size_(text.size()) {}

  bool at_end();
  bool sees(std::string_view token);
  bool accept(std::string_view token);
  void expect(std::string_view token);
  bool accept_word(std::string_view wanted);

  // These give nothing where none stands.
  std::string_view word();
  std::string_view dotted_word();
  std::optional<std::string_view> quoted_text();

  // A number, or a sum such as 768//12 or 2*(64+1).
  std::int64_t integer();
  // Whether "(" opens a tuple, and not a part of a sum.
  bool sees_tuple();

  // A list, tuple or torch.Size of numbers, or several joined by "+".
  Dims integer_list();
  bool sees_list();
  // Those up to the closing bracket, with each *list among them spread out.
  Dims integers(std::string_view closer);

  // Calls `read` for each item up to the closing bracket. It returns how many values there are now.
  void for_each_item(std::string_view closer, const std::function<std::size_t()>& read);

  // Calls `read` one level deeper, and so bounds the recursion.
  auto nested(const auto& read) {
    if (++depth_ > max_depth) fail("brackets are nested deeper than the limit of {}", max_depth);
    auto result = read();
    --depth_;
    return result;
  }

  std::string_view rest() const { return rest_; }
  void skip(std::size_t characters) { rest_.remove_prefix(characters); }
  std::size_t column() const { return size_ - rest_.size() + 1; }

 private:
  static constexpr std::size_t max_list_length = 4096;
  static constexpr int max_depth = 64;

  std::int64_t product();
  std::int64_t factor();
  std::int64_t plain_number();
  void skip_blanks();

  std::string_view rest_;
  std::size_t size_;
  int depth_ = 0;
};

}  // namespace npusim
