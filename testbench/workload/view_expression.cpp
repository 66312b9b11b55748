// Views written as in PyTorch, such as float16[8,384,12,64].permute(0,2,1,3)[:, :, ::2].
#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/fields.hpp"
#include "testbench/workload/view_methods.hpp"

namespace npusim {
namespace {

// No valid list is longer: each axis can be indexed away and added again, around one "...".
constexpr std::size_t max_list_length = 2 * max_rank + 1;

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : text_(text) {}

  TensorLayout parse() {
    const std::size_t bracket = std::min(text_.find_first_of("[("), text_.size());
    if (!text_.substr(bracket).starts_with('[')) {
      fail("a view starts with a type and a shape, as in float16[8,64]");
    }
    TensorLayout layout{.dtype = parse_dtype(excerpt(trim(text_.substr(0, bracket))))};
    at_ = bracket + 1;
    const Dims shape = integers("]");
    layout.storage_elements = element_count(shape);
    layout.view = dense_view(shape);
    validate_view(layout.view, layout.storage_elements);
    return apply_methods(layout);
  }

  TensorLayout parse(const TensorLayout& named) {
    skip_blanks();
    at_ += leading_name(text_).size();
    return apply_methods(named);
  }

  // Where the parser stands, for messages.
  std::string place() const {
    return method_.empty() ? fmt::format("column {}", at_ + 1)
                           : fmt::format("column {}, {}", method_at_ + 1, excerpt(method_));
  }

 private:
  TensorLayout apply_methods(TensorLayout layout) {
    while (!at_end()) {
      method_.clear();
      if (const std::optional<DType> dtype = new_type()) {
        layout = view_as_type(layout, *dtype);
      } else {
        layout.view = next_view(layout.view);
      }
      validate_view(layout.view, layout.storage_elements);
    }
    return layout;
  }

  // Takes .view(TYPE), and nothing else.
  std::optional<DType> new_type() {
    const std::size_t start = at_;
    if (accept(".") && word() == "view" && accept("(") && !at_end()) {
      const std::string_view name = text_.substr(at_, text_.find(')', at_) - at_);
      if (std::isalpha(current()) != 0 && name.find('=') == std::string_view::npos) {
        const DType dtype = parse_dtype(excerpt(trim(name)));
        at_ += name.size();
        expect(")");
        return dtype;
      }
    }
    at_ = start;
    return std::nullopt;
  }

  View next_view(const View& view) {
    if (accept("[")) return index_view(view, list("]", [&] { return index(); }));
    if (!accept(".")) fail("expected '.' or '['");
    const std::size_t start = at_;
    const std::string name(word());
    if (name.empty()) fail("expected the name of a method");
    std::vector<ViewArgument> arguments;
    if (accept("(")) arguments = list(")", [&] { return argument(); });
    method_ = name;
    method_at_ = start;
    if (name != "contiguous") return call_view_method(view, name, arguments);
    if (!at_end()) fail("a case is one copy, so only the last call may make it");
    return view;
  }

  ViewArgument argument() {
    ViewArgument result{.keyword = std::string(word())};
    if (!result.keyword.empty()) expect("=");
    result.is_list = true;
    if (accept("(")) {
      result.values = integers(")");
    } else if (accept("[")) {
      result.values = integers("]");
    } else {
      result.values = {integer()};
      result.is_list = false;
    }
    return result;
  }

  ViewIndex index() {
    if (accept("...")) return OtherAxes{};
    if (accept("None")) return NewAxis{};
    IndexRange range{.start = optional_integer()};
    if (!accept(":")) {
      if (!range.start) fail("expected a number, a slice, None or '...'");
      return *range.start;
    }
    range.stop = optional_integer();
    if (accept(":")) range.step = optional_integer().value_or(1);
    return range;
  }

  template <class Read>
  std::vector<std::invoke_result_t<Read>> list(std::string_view closer, const Read& read) {
    std::vector<std::invoke_result_t<Read>> items;
    while (!accept(closer)) {
      if (items.size() == max_list_length)
        fail("the list is too long; the limit is {} axes", max_rank);
      items.push_back(read());
      if (accept(closer)) break;
      if (!accept(",")) fail("expected ',' or '{}'", closer);
    }
    return items;
  }

  Dims integers(std::string_view closer) {
    return list(closer, [&] { return integer(); });
  }

  // A number, or a product such as 12*64.
  std::int64_t integer() {
    std::int64_t product = 1;
    do {
      skip_blanks();
      std::int64_t factor = 0;
      const auto [end, error] =
          std::from_chars(text_.data() + at_, text_.data() + text_.size(), factor);
      if (error == std::errc::result_out_of_range) fail("the number does not fit in 64 bits");
      if (error != std::errc{}) fail("expected a whole number");
      at_ = end - text_.data();
      product = checked_multiply(product, factor, "the product");
    } while (accept("*"));
    return product;
  }

  std::optional<std::int64_t> optional_integer() {
    if (at_end() || (text_[at_] != '-' && std::isdigit(current()) == 0)) return std::nullopt;
    return integer();
  }

  std::string_view word() {
    if (at_end() || std::isalpha(current()) == 0) return {};
    const std::size_t start = at_;
    while (at_ < text_.size() && (std::isalnum(current()) != 0 || current() == '_')) ++at_;
    return text_.substr(start, at_ - start);
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail("expected '{}'", token);
  }

  bool at_end() {
    skip_blanks();
    return at_ == text_.size();
  }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }
  unsigned char current() const { return text_[at_]; }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string method_;  // the one being applied
  std::size_t method_at_ = 0;
};

TensorLayout parse_expression(std::string_view text, const auto&... start) {
  ExpressionParser parser(text);
  try {
    return parser.parse(start...);
  } catch (const Error& error) {
    fail("in the view '{}', {}: {}", excerpt(text), parser.place(), error.what());
  }
}

}  // namespace

TensorLayout parse_view_expression(std::string_view text) { return parse_expression(text); }

TensorLayout parse_view_expression(std::string_view text, const TensorLayout& named) {
  return parse_expression(text, named);
}

std::string_view leading_name(std::string_view text) {
  text = trim(text);
  if (!text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0) return {};
  const auto continues = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return text.substr(0, std::ranges::find_if_not(text, continues) - text.begin());
}

bool starts_with_type(std::string_view text) {
  try {
    parse_dtype(excerpt(trim(text.substr(0, text.find('[')))));
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace npusim
