// How the vendor makes a view contiguous. docs/planners.md lists the rules in this order.
#include <algorithm>
#include <array>
#include <numeric>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/stock.hpp"

namespace npusim {
namespace {

bool is_white_listed(const View& kept) {
  static const std::array<View, 3> listed{{
      {{4, 288, 2, 2, 240, 240}, {67046400, 230400, 480, 1, 960, 2}},
      {{4, 512, 2, 2, 120, 120}, {33177600, 57600, 240, 1, 480, 2}},
      {{4, 10, 32, 128}, {122880, 128, 3840, 1}},
  }};
  return std::ranges::any_of(listed, [&](const View& entry) {
    return entry.shape == kept.shape && entry.strides == kept.strides;
  });
}

bool may_overlap(const View& sorted) {
  for (std::size_t i = 1; i < sorted.shape.size(); ++i) {
    if (sorted.strides[i - 1] < sorted.strides[i] * (sorted.shape[i] - 1)) return true;
  }
  return false;
}

bool has_nested_strides(const Dims& strides) {
  const auto fails_to_divide = [](std::int64_t outer, std::int64_t inner) {
    return outer % inner != 0;
  };
  return strides.back() == 1 &&
         std::ranges::adjacent_find(strides, fails_to_divide) == strides.end();
}

// The view as a strided slice of a dense tensor that starts with the storage and has rows of
// `row_elements`, if it is one.
std::optional<op::StridedSlice> as_slice_of_storage(const View& sorted, std::int64_t row_elements,
                                                    std::int64_t storage_elements) {
  const std::size_t rank = sorted.shape.size();
  op::StridedSlice slice{.input = Dims(rank, row_elements)};
  Dims input_strides(rank, 1);
  for (std::size_t i = rank - 1; i-- > 0;) {
    input_strides[i] = input_strides[i + 1] * slice.input[i + 1];
    slice.input[i] = (i > 0 ? sorted.strides[i - 1] : storage_elements) / input_strides[i];
  }
  std::int64_t rest = sorted.offset;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::int64_t step = sorted.strides[i] / input_strides[i];
    const std::int64_t begin = rest / input_strides[i];
    const std::int64_t span = (sorted.shape[i] - 1) * step;
    if (sorted.strides[i] % input_strides[i] != 0 || span >= slice.input[i] - begin) return {};
    rest %= input_strides[i];
    slice.begin.push_back(begin);
    slice.end.push_back(checked_add(begin + span, step, "the end of the slice"));
    slice.step.push_back(step);
  }
  return slice;
}

class ContiguousRules {
 public:
  ContiguousRules(const TensorLayout& src, const CannRules& rules)
      : src_(src),
        rules_(rules),
        view_(rules.merge_axes ? merged_axes(src.view) : src.view),
        kept_(kept_axes(view_)),
        broadcast_(std::ranges::count(view_.strides, 0) > 0),
        permuted_(!std::ranges::is_sorted(kept_.strides, std::greater{})),
        order_(permuted_ ? falling_stride_order(kept_) : Dims{}),
        sorted_(permuted_ ? reordered(kept_, order_) : kept_) {}

  Plan plan() {
    if (is_contiguous(view_)) return {.base = view_.offset, .rule = "contiguous"};
    if (std::ranges::min(view_.strides) < 0) return as_strided("negative stride");
    if (rules_.white_list && is_white_listed(kept_)) return as_strided("white list");
    if (is_contiguous(sorted_)) return finished({.base = view_.offset, .rule = "dense"});
    if (sorted_.shape.size() == 1) {
      sorted_.shape.push_back(1);
      sorted_.strides.push_back(1);
    }
    if (may_overlap(sorted_)) return as_strided("elements may overlap");
    return has_nested_strides(sorted_.strides) ? slice() : strided_slice();
  }

 private:
  Plan as_strided(std::string rule) const {
    return {
        view_.offset, {{op::AsStrided{view_.shape, view_.strides}, src_.dtype}}, std::move(rule)};
  }

  Plan slice() const {
    const std::int64_t row_elements = sorted_.strides[sorted_.strides.size() - 2];
    const auto found = as_slice_of_storage(sorted_, row_elements, src_.storage_elements);
    if (!found) return as_strided("a slice would pass the edge of its input");
    if (rules_.rule_64 && permuted_ && view_.strides.back() == 1 && view_.shape.back() % 64 == 0) {
      return as_strided("64-element rule");
    }
    return finished(
        {0, {{op::Slice{found->input, found->begin, sorted_.shape}, src_.dtype}}, "slice"});
  }

  Plan strided_slice() const {
    const std::int64_t row_elements =
        std::accumulate(sorted_.strides.begin(), sorted_.strides.end() - 1, std::int64_t{0},
                        std::gcd<std::int64_t, std::int64_t>);
    if (row_elements <= 1 || row_elements / sorted_.shape.back() < sorted_.strides.back()) {
      return as_strided("the strides share no row that holds the last axis");
    }
    const auto found = as_slice_of_storage(sorted_, row_elements, src_.storage_elements);
    if (!found) return as_strided("no strided slice of the storage fits");
    return finished({0, {{*found, src_.dtype}}, "strided slice"});
  }

  // Takes a plan that yields the kept axes in sorted order.
  Plan finished(Plan plan) const {
    if (permuted_) {
      plan.steps.push_back({op::Transpose{sorted_.shape, inverse_permutation(order_)}, src_.dtype});
      plan.rule += ", permuted";
    }
    if (broadcast_) append_broadcast(plan);
    return plan;
  }

  void append_broadcast(Plan& plan) const {
    const op::BroadcastTo grow{unrepeated_shape(view_), view_.shape};
    plan.rule += ", broadcast";
    if (src_.dtype != DType::boolean || !rules_.bool_detour) {
      plan.steps.push_back({grow, src_.dtype});
      return;
    }
    plan.steps.push_back({op::Cast{grow.input, DType::int32}, DType::boolean});
    plan.steps.push_back({grow, DType::int32});
    plan.steps.push_back({op::Cast{grow.output, DType::boolean}, DType::int32});
    plan.rule += " by the bool detour";
  }

  const TensorLayout& src_;
  CannRules rules_;
  View view_;
  View kept_;
  bool broadcast_;
  bool permuted_;
  Dims order_;
  View sorted_;
};

}  // namespace

Plan plan_cann_contiguous(const TensorLayout& src, const CannRules& rules) {
  return ContiguousRules(src, rules).plan();
}

}  // namespace npusim
