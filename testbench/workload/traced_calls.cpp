#include "testbench/workload/traced_calls.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "testbench/workload/torch_copies.hpp"
#include "testbench/workload/torch_operators.hpp"

namespace npusim {
namespace {

using Tensors = std::vector<TensorLayout>;

// The strides of a tensor without gaps whose axes lie in the view's order; 0 for an extent of 1.
Dims strides_in_order_of(const View& view) {
  Dims order(view.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](auto axis) { return view.strides[axis]; });
  Dims strides(order.size());
  std::int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (view.shape[*axis] <= 1) continue;
    strides[*axis] = stride;
    stride = checked_multiply(stride, view.shape[*axis], "a stride");
  }
  return strides;
}

bool has_no_gaps(const View& view) {
  const Dims strides = strides_in_order_of(view);
  return std::ranges::equal(strides, view.strides, [](auto a, auto b) { return a == 0 || a == b; });
}

}  // namespace

// A CPU gives a result the axis order of its operand, where the NPU's is dense. A trace does not
// say which tensor is which, so the next operand with that layout is taken for the result.
class PermutedResults {
 public:
  void add(const View& like, const std::string& maker) {
    if (is_contiguous(like) || std::ranges::count(like.strides, 0) > 0) return;
    ++unread_[{like.shape, strides_in_order_of(like)}][maker];
  }

  bool take(const View& operand, const std::string& reader) {
    if (is_contiguous(operand) || !has_no_gaps(operand)) return false;
    auto& makers = unread_[{operand.shape, strides_in_order_of(operand)}];
    // The same operator again is more likely a loop over like operands.
    const auto maker = std::ranges::find_if(makers, [&](auto& it) { return it.first != reader; });
    if (maker == makers.end()) return false;
    if (--maker->second == 0) makers.erase(maker);
    return true;
  }

 private:
  std::map<std::pair<Dims, Dims>, std::map<std::string, std::int64_t>> unread_;
};

class CallWalk::State {
 public:
  explicit State(TracedCopies& found) : found_(found) {}

  void add(TracedCall call) {
    if (kernel_ && encloses(*kernel_, call)) {
      if (!copy_inside_ && call.name == "copy_") copy_inside_ = std::move(call);
      return;
    }
    close_kernel();
    while (!open_.empty() && !encloses(open_.back().call, call)) close();
    const OperatorKind kind = torch_operator(call.name).kind;
    if (kind == OperatorKind::wrapper || kind == OperatorKind::unknown) {
      open_.push_back({std::move(call), kernels_});
      return;
    }
    if (kind != OperatorKind::fills) ++kernels_;
    kernel_ = std::move(call);
  }

  void finish() {
    close_kernel();
    while (!open_.empty()) close();
  }

 private:
  struct OpenCall {
    TracedCall call;
    std::int64_t kernels_before;
  };

  static bool encloses(const TracedCall& outer, const TracedCall& inner) {
    // The middle is safe from the rounding of time stamps.
    return std::midpoint(inner.start_us, inner.end_us) < outer.end_us;
  }

  void close_kernel() {
    if (kernel_) charge(*kernel_);
    kernel_.reset();
    copy_inside_.reset();
  }

  // A call that is no known kernel is explained by the kernels inside it, if there are any.
  void close() {
    const auto [call, kernels_before] = std::move(open_.back());
    open_.pop_back();
    const std::string& name = call.name;
    if (kernels_ > kernels_before && name.find("::") == std::string::npos) return;
    if (torch_operator(name).kind == OperatorKind::wrapper) return charge(call);
    const bool strided = std::ranges::any_of(call.arguments, [](const TracedArgument& argument) {
      return argument.unrecorded || argument.is_strided();
    });
    if (strided || name.ends_with("_copy") || name.ends_with("_scatter") || name == "rot90") {
      found_.unknown.insert(name);
    }
  }

  void charge(const TracedCall& call) {
    call_ = &call;
    std::vector<Tensors> given;
    for (const TracedArgument& argument : call.arguments) {
      if (argument.unrecorded) found_.unknown.insert(call.name);
      if (!argument.tensors.empty()) given.push_back(argument.tensors);
    }
    if (given.empty()) return;
    try {
      if (call.name == "clone" || call.name == "_to_copy") return charge_clone(given[0][0]);
      if (call.name == "copy_" || call.name == "_foreach_copy_") return charge_copy(given);
      charge_kernel(given);
    } catch (const Error&) {
      found_.unknown.insert(call.name);
    }
  }

  // Only the copy_ inside shows the type and the layout that were asked for.
  void charge_clone(const TensorLayout& traced) {
    const TensorLayout source = on_npu(traced);
    TensorLayout result = dense_layout(source.dtype, source.view.shape);
    for (std::size_t at = 0; copy_inside_ && at < copy_inside_->arguments.size(); ++at) {
      if (copy_inside_->arguments[at].tensors.empty()) continue;
      const TensorLayout& made = copy_inside_->arguments[at].tensors[0];
      result.dtype = made.dtype;
      if (strides_in_order_of(made.view) == strides_in_order_of(traced.view)) {
        results_.add(made.view, call_->name);
      } else {
        result = made;
      }
      break;
    }
    // Between dense tensors, a _to_copy goes to another device, and a clone of what was not dense
    // in the trace is a call of contiguous that the NPU would not need.
    const bool is_plain_clone = call_->name == "clone" && source == traced;
    if (is_plain_clone || !is_contiguous(source.view) || !is_contiguous(result.view)) {
      add_copy(copy_between(source, result));
    }
  }

  void charge_copy(const std::vector<Tensors>& given) {
    if (given.size() != 2 || given[0].size() != given[1].size()) fail("its operands do not pair");
    for (std::size_t at = 0; at < given[0].size(); ++at) {
      add_copy(copy_between(on_npu(given[1][at]), given[0][at]));
    }
  }

  void charge_kernel(std::vector<Tensors> given) {
    const std::string& name = call_->name;
    const TorchOperator traits = torch_operator(name);
    Tensors written;
    std::optional<View> like;  // the operand that a CPU takes the result's layout from
    if (traits.tensor_arguments > 0 && given.size() > traits.tensor_arguments) {
      written = given.back();
      given.pop_back();
    } else if (traits.kind == OperatorKind::pointwise) {
      const auto size = [](const Tensors& it) { return element_count(it[0].view.shape); };
      like = std::ranges::max_element(given, {}, size)->front().view;
    }
    const View first = given[0][0].view;
    for (Tensors& tensors : given) {
      for (TensorLayout& tensor : tensors) tensor = on_npu(tensor);
    }
    const bool in_place = name.ends_with('_');
    if (in_place) written = given[0];
    // A write in place leaves a permuted result as it is, for its next reader.
    if (in_place && first != given[0][0].view) results_.add(first, name);
    if (name.find("scaled_dot_product") != std::string::npos && !is_contiguous(first)) {
      // The result follows the query, so the copy that joins the heads again may not show.
      found_.unknown.insert(name);
      like = first;
    }
    if (!in_place && like) results_.add(*like, name);
    if (charge_rearrangement(given[0][0])) return;
    if (traits.kind == OperatorKind::fills && in_place) given.erase(given.begin());
    for (const Tensors& tensors : given) {
      for (const TensorLayout& tensor : tensors) add_copy(copy_for_operand(tensor));
    }
    if (!given.empty()) charge_move(given[0]);
    for (const TensorLayout& tensor : written) add_copy(copy_for_result(tensor));
  }

  // Those after the first tensor, up to one that was not recorded.
  std::vector<Dims> numbers() const {
    std::vector<Dims> found;
    bool started = false;
    for (const TracedArgument& argument : call_->arguments) {
      if (started && !argument.numbers) break;
      if (started) found.push_back(*argument.numbers);
      started |= !argument.tensors.empty();
    }
    return found;
  }

  bool charge_rearrangement(const TensorLayout& operand) {
    const auto pieces = rearranged_pieces(call_->name, operand.view, numbers());
    if (!pieces) return false;
    for (const auto& [from, into] : *pieces) {
      TensorLayout result = dense_layout(operand.dtype, into ? operand.view.shape : from.shape);
      if (into) result.view = *into;
      add_copy(copy_between({operand.dtype, from, operand.storage_elements}, result));
    }
    return true;
  }

  void charge_move(const Tensors& pieces) {
    std::vector<Dims> shapes;
    std::int64_t elements = 0;
    for (const TensorLayout& piece : pieces) {
      if (element_count(piece.view.shape) > 0) shapes.push_back(piece.view.shape);
      elements = checked_add(elements, element_count(piece.view.shape), "a result");
    }
    const std::vector<Dims> given = numbers();
    const std::int64_t axis = given.empty() || given[0].empty() ? -1 : given[0][0];
    // A cat of one tensor is a copy of it, which a strided one has had.
    const bool lone = call_->name == "cat" && shapes.size() == 1 &&
                      std::ranges::all_of(pieces, is_contiguous, &TensorLayout::view);
    if (!lone && !shows_as_move(call_->name, shapes, axis)) return;
    // A pad's result is a little larger than its operand, which stands for it here.
    const TensorLayout result = dense_layout(pieces[0].dtype, {elements});
    add_copy(copy_between(result, result));
  }

  TensorLayout on_npu(const TensorLayout& traced) {
    if (!results_.take(traced.view, call_->name)) return traced;
    found_.took_results_as_dense = true;
    return dense_layout(traced.dtype, traced.view.shape);
  }

  void add_copy(const std::optional<CopyRequest>& request) {
    if (request) found_.add(*call_, *request);
  }

  TracedCopies& found_;
  std::vector<OpenCall> open_;
  std::optional<TracedCall> kernel_;  // it hides the calls inside it
  std::optional<TracedCall> copy_inside_;
  std::int64_t kernels_ = 0;
  PermutedResults results_;
  const TracedCall* call_ = nullptr;  // the one being charged
};

bool TracedArgument::is_strided() const {
  return !std::ranges::all_of(tensors, is_contiguous, &TensorLayout::view);
}

CallWalk::CallWalk(TracedCopies& found) : state_(std::make_unique<State>(found)) {}
CallWalk::~CallWalk() = default;

void CallWalk::add(TracedCall call) { state_->add(std::move(call)); }
void CallWalk::finish() { state_->finish(); }

}  // namespace npusim
