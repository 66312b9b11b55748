// The words, numbers and lists of an expression, in Python's syntax.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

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

  // What `read` gives for each item, up to the closing bracket.
  template <class Read>
  std::vector<std::invoke_result_t<Read>> list(std::string_view closer, const Read& read) {
    std::vector<std::invoke_result_t<Read>> items;
    while (!accept(closer)) {
      if (items.size() == max_list_length) {
        fail("the list is too long; the limit is {} items, and a shape's {} axes", max_list_length,
             max_rank);
      }
      items.push_back(read());
      if (accept(closer)) break;
      if (!accept(",")) fail("expected ',' or '{}'", closer);
    }
    return items;
  }

  Dims integers(std::string_view closer) {
    return list(closer, [&] { return integer(); });
  }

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
  void skip_blanks();

  std::string_view rest_;
  std::size_t size_;
  int depth_ = 0;
};

}  // namespace npusim
