#include "testbench/workload/expression/view_expression.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "testbench/workload/expression/expression_text.hpp"
#include "testbench/workload/expression/tensor_methods.hpp"
#include "testbench/workload/expression/view_axes.hpp"

namespace npusim {
namespace {

constexpr std::string_view torch_prefix = "torch.";
constexpr std::string_view how_to_start =
    "a view starts with a type and a shape, as in float16[8,64]";

const MethodTable& all_methods() {
  static const MethodTable table = [] {
    MethodTable all = view_methods();
    for (const auto more : {split_methods, type_methods, copy_methods}) all.merge(more());
    return all;
  }();
  return table;
}

const MethodTable::mapped_type& find_method(std::string_view name) {
  if (const auto found = all_methods().find(name); found != all_methods().end()) {
    return found->second;
  }
  std::vector<std::string> known;
  for (const auto& [known_name, method] : all_methods()) known.push_back(known_name);
  const std::string hint = suggestion(excerpt(name), known);
  fail("unknown method{}",
       hint.empty() ? "; an expression takes PyTorch's views, and one copy or cast" : hint);
}

std::optional<MemoryFormat> find_memory_format(std::string_view name) {
  if (name.starts_with(torch_prefix)) name.remove_prefix(torch_prefix.size());
  if (name == "preserve_format") return MemoryFormat::preserve;
  if (name == "contiguous_format") return MemoryFormat::contiguous;
  if (name == "channels_last") return MemoryFormat::channels_last;
  if (name == "channels_last_3d") return MemoryFormat::channels_last_3d;
  return std::nullopt;
}

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const TensorNames& named) : text_(text), named_(named) {}

  ViewedTensor parse() {
    ViewedTensor result = tensor();
    if (!text_.at_end()) fail("expected '.' or '['");
    return result;
  }

  // Where the parser stands, for messages.
  std::string place() const {
    if (applied_.name.empty()) return fmt::format("column {}", text_.column());
    return fmt::format("column {}, {}", applied_.column, excerpt(applied_.name));
  }

 private:
  struct MethodName {
    std::string_view name;
    std::size_t column = 0;
  };

  ViewedTensor tensor() {
    ViewedTensor value = text_.nested([&] { return first_tensor(); });
    while (true) {
      if (text_.accept("[")) {
        value.layout.view = view_axes::index(value.layout.view, indices());
        validate_view(value.layout.view, value.layout.storage_elements);
      } else if (text_.accept(".")) {
        const MethodName method = method_name();
        apply(method, value, text_.accept("(") ? arguments() : std::vector<CallArgument>());
      } else {
        return value;
      }
    }
  }

  ViewedTensor first_tensor() {
    if (text_.accept("(")) {
      ViewedTensor inner = tensor();
      text_.expect(")");
      return inner;
    }
    ExpressionText ahead = text_;
    const std::string_view dotted = ahead.dotted_word();
    if (dotted.starts_with(torch_prefix) && ahead.sees("(")) return function_call(dotted);
    // A C++ name for a type may have blanks, colons and angle brackets.
    const std::string_view before = text_.rest().substr(0, text_.rest().find_first_of("[("));
    const bool shaped = text_.rest().substr(before.size()).starts_with('[');
    if (const std::string name(ExpressionText(text_).word()); named_ && !name.empty()) {
      if (const auto layout = named_(name, /*required=*/!shaped || !find_dtype(before))) {
        text_.word();
        return {.layout = *layout, .start = name};
      }
    }
    if (!shaped || before.find('=') != std::string_view::npos) fail("{}", how_to_start);
    const DType dtype = first_type(trim(before));
    text_.skip(before.size() + 1);
    const TensorLayout dense = dense_layout(dtype, text_.integers("]"));
    validate_view(dense.view, dense.storage_elements);
    return {.layout = dense};
  }

  // What stands there may well be the name of a variable, pasted from a model.
  static DType first_type(std::string_view name) try {
    return parse_dtype(excerpt(name));
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(';') != std::string_view::npos) throw;
    fail("{}; {}", error.what(), how_to_start);
  }

  // Such as torch.permute(x, (1, 0)), whose first argument is the tensor.
  ViewedTensor function_call(std::string_view dotted) {
    ExpressionText ahead = text_;
    ahead.dotted_word();
    ahead.expect("(");
    const bool takes_tensor =
        all_methods().contains(dotted.substr(torch_prefix.size())) || !ahead.word().empty();
    if (!takes_tensor) fail("{}", how_to_start);
    text_.expect(torch_prefix);
    const MethodName method = method_name();
    text_.expect("(");
    if (text_.accept_word("input") || text_.accept_word("tensor")) text_.expect("=");
    ViewedTensor value = tensor();
    if (!text_.sees(")")) text_.expect(",");
    apply(method, value, arguments());
    return value;
  }

  // An unknown one is named before its arguments can fail to be read.
  MethodName method_name() {
    text_.at_end();
    const std::size_t column = text_.column();
    applied_ = {text_.word(), column};
    if (applied_.name.empty()) fail("expected the name of a method");
    find_method(applied_.name);
    return std::exchange(applied_, {});
  }

  void apply(const MethodName& method, ViewedTensor& value, std::vector<CallArgument> given) {
    applied_ = method;
    CallArguments left(std::move(given));
    View& view = value.layout.view;
    std::visit(Overloaded{[&](ViewMethod call) { view = call(view, left); },
                          [&](SplitMethod call) { view = take_one(call(view, left)); },
                          [&](const TensorMethod& call) { call(value, left); }},
               find_method(method.name));
    left.finish();
    validate_view(view, value.layout.storage_elements);
    applied_ = {};
  }

  View take_one(const ViewTuple& tuple) {
    const std::string views = counted(tuple.size, "view");
    if (!text_.accept("[")) fail("it gives {}; take one by an index, such as [0]", views);
    const std::int64_t index = text_.integer();
    if (!text_.accept("]")) fail("it gives {}, and their index is one number", views);
    if (index < -tuple.size || index >= tuple.size)
      fail("index {} is outside its {}", index, views);
    return tuple.at(index < 0 ? index + tuple.size : index);
  }

  std::vector<CallArgument> arguments() {
    std::vector<CallArgument> all;
    text_.for_each_item(")", [&] {
      ExpressionText ahead = text_;
      const std::string keyword(ahead.word());
      if (!keyword.empty() && ahead.accept("=")) {
        text_ = ahead;
        all.push_back({keyword, argument_value()});
      } else if (!all.empty() && !all.back().keyword.empty()) {
        fail("an argument without a keyword follows one with");
      } else if (text_.accept("*")) {
        for (const std::int64_t number : text_.integer_list()) all.push_back({"", number});
      } else {
        all.push_back({"", argument_value()});
      }
      return all.size();
    });
    return all;
  }

  decltype(CallArgument::value) argument_value() {
    if (const auto text = text_.quoted_text()) return CallArgument::Text{std::string(*text)};
    if (text_.sees_list()) return text_.integer_list();
    if (text_.accept_word("None")) return CallArgument::None{};
    if (text_.accept_word("True")) return true;
    if (text_.accept_word("False")) return false;
    if (text_.accept_word("torch.device")) {
      text_.expect("(");
      text_.nested([&] { return arguments(); });
      return CallArgument::Text{"a device"};
    }
    ExpressionText ahead = text_;
    const std::string_view name = ahead.dotted_word();
    if (name.empty() || name == "torch.tensor") return text_.integer();
    const bool is_constant = !ahead.sees("[") && !ahead.sees("(");
    if (const auto format = find_memory_format(name); format && text_.accept(name)) return *format;
    if (is_constant && (find_dtype(name) || name.starts_with(torch_prefix))) return type_name(name);
    const bool is_tensor = name.starts_with(torch_prefix) ||
                           (find_dtype(name) && ahead.sees("[")) ||
                           (named_ && named_(ExpressionText(text_).word(), /*required=*/false));
    if (is_tensor) return text_.nested([&] { return tensor().layout; });
    return text_.integer();
  }

  DType type_name(std::string_view name) {
    // In a shape's place they are 32 bits wide, as in C++.
    if (name == "float" || name == "int") {
      fail("PyTorch takes Python's {0} for {0}64; write torch.{0}64 or torch.{0}32", name);
    }
    // Such as torch.cuda.HalfTensor.
    constexpr std::string_view suffix = "Tensor";
    std::string_view type = name;
    if (type.ends_with(suffix)) {
      type.remove_suffix(suffix.size());
      type.remove_prefix(type.rfind('.') + 1);
    }
    const DType dtype = parse_dtype(excerpt(type));
    text_.expect(name);
    return dtype;
  }

  std::vector<view_axes::Index> indices() {
    const bool wrapped = text_.sees_tuple() && text_.accept("(");
    std::vector<view_axes::Index> found;
    text_.for_each_item(wrapped ? ")" : "]", [&] {
      found.push_back(index());
      return found.size();
    });
    if (wrapped) text_.expect("]");
    return found;
  }

  // As Python's slice(stop) or slice(start, stop, step).
  view_axes::IndexRange slice_call() {
    std::vector<std::optional<std::int64_t>> bounds;
    text_.expect("(");
    text_.for_each_item(")", [&] {
      bounds.push_back(bound());
      return bounds.size();
    });
    if (bounds.empty() || bounds.size() > 3) fail("slice takes one to three arguments");
    if (bounds.size() == 1) return {.stop = bounds[0]};
    return {bounds[0], bounds[1], bounds.size() == 3 ? bounds[2].value_or(1) : 1};
  }

  view_axes::Index index() {
    if (text_.accept("...") || text_.accept_word("Ellipsis")) return view_axes::OtherAxes{};
    if (text_.accept_word("slice")) return slice_call();
    if (text_.sees_list() || text_.accept_word("True") || text_.accept_word("False")) {
      fail("a list or a truth value as an index gathers, and makes no view");
    }
    if (text_.sees(",") || text_.at_end()) fail("expected a number, a slice, None or '...'");
    view_axes::IndexRange range{.start = bound()};
    if (!text_.accept(":")) {
      return range.start ? view_axes::Index(*range.start) : view_axes::NewAxis{};
    }
    range.stop = bound();
    if (text_.accept(":")) range.step = bound().value_or(1);
    return range;
  }

  std::optional<std::int64_t> bound() {
    if (text_.sees(":") || text_.sees(",") || text_.sees("]")) return std::nullopt;
    if (text_.accept_word("None") || text_.accept_word("np.newaxis") ||
        text_.accept_word("torch.newaxis")) {
      return std::nullopt;
    }
    return text_.integer();
  }

  ExpressionText text_;
  const TensorNames& named_;
  MethodName applied_;
};

}  // namespace

Dims ViewedTensor::memory_order() const {
  return layout.view == asked_view ? asked_order : view_axes::all_axes(layout.view);
}

CopyRequest ViewedTensor::request() const {
  if (copy) return *copy;
  CopyRequest dense{.src = layout};
  dense.src.view = view_axes::permute(layout.view, memory_order());
  return dense;
}

TensorLayout ViewedTensor::as_view() const {
  if (!copy) return layout;
  if (!copied_by_contiguous || layout != dense_layout(copy->src.dtype, copy->src.view.shape)) {
    fail("the expression makes a copy, where a view is needed; write the steps as a sequence");
  }
  return copy->src;
}

std::optional<std::string> ViewedTensor::note() const {
  if (!sign_copied && (copy || !sign_pending)) return std::nullopt;
  return "a conjugate is copied as it is stored; the kernel that changes its signs is not "
         "simulated";
}

ViewedTensor evaluate_expression(std::string_view text, const TensorNames& named) {
  ExpressionParser parser(text, named);
  try {
    return parser.parse();
  } catch (const Error& error) {
    fail("in the view '{}', {}: {}", excerpt(text), parser.place(), error.what());
  }
}

bool is_tensor_name(std::string_view text) {
  return !text.empty() && ExpressionText(text).word() == text;
}

}  // namespace npusim
