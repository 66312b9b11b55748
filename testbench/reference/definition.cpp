#include "testbench/reference/definition.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/units.hpp"
#include "testbench/reference/footprint.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

View permuted(const View& view, const Dims& perm) {
  View result = view;
  for (std::size_t axis = 0; axis < perm.size(); ++axis) {
    result.shape[axis] = view.shape[perm[axis]];
    result.strides[axis] = view.strides[perm[axis]];
  }
  return result;
}

View sliced(const Dims& input, const Dims& offsets, const Dims& size) {
  View view = dense_view(input);
  view.shape = size;
  if (element_count(size) == 0) return view;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    view.offset += offsets[axis] * view.strides[axis];
  }
  return view;
}

View stepped(const op::StridedSlice& op) {
  View view = dense_view(op.input);
  for (std::size_t axis = 0; axis < op.input.size(); ++axis) {
    const std::int64_t extent = op.input[axis];
    // A step beyond the extent selects what a step of the extent does, and cannot overflow.
    const std::int64_t step = std::clamp(op.step[axis], -extent - 1, extent + 1);
    const auto resolve = [&](std::int64_t index) {
      if (index < 0) index += extent;
      return step > 0 ? std::clamp<std::int64_t>(index, 0, extent)
                      : std::clamp<std::int64_t>(index, -1, extent - 1);
    };
    const std::int64_t begin = resolve(op.begin[axis]);
    const std::int64_t end = resolve(op.end[axis]);
    const std::int64_t length = std::max<std::int64_t>(step > 0 ? end - begin : begin - end, 0);
    view.shape[axis] = ceil_div(length, std::abs(step));
    view.offset += begin * view.strides[axis];
    view.strides[axis] *= step;
  }
  return view;
}

Definition unchanged(const Dims& shape) {
  return {{shape}, shape, [](const ArrayPtr& source) { return source; }};
}

Definition copied(const View& src, const View& dst) {
  for (const View& view : {src, dst}) validate_view(view, least_storage(view));
  const auto values = [=](const ArrayPtr& source) {
    return viewed(source, Footprint(dst).in_same_order(broadcast(src, dst.shape)));
  };
  return {{{least_storage(src)}}, dst.shape, values, dst};
}

Definition slice_transpose(const op::Named& op) {
  const View slice = sliced(op.input(), op.attribute<Dims>("offsets"), op.attribute<Dims>("size"));
  return view_of(op.input(), permuted(slice, op.attribute<Dims>("perm")));
}

using Define = std::function<Definition(const op::Named&)>;

std::mutex named_mutex;

// Those of operators that a user's own may replace.
NamedDefinitions replaceable_definitions() {
  NamedDefinitions all{{"ConcatD", concatenation}, {"ConcatV2D", concatenation}};
  add_elementwise_definitions(all);
  add_normalization_definitions(all);
  add_reduction_definitions(all);
  return all;
}

NamedDefinitions& named_definitions() {
  static NamedDefinitions all{{"MatMul", mat_mul},
                              {"MatMulBiasRelu", mat_mul},
                              {"ReduceSum", replaceable_definitions().at("ReduceSum")},
                              {"SliceTranspose", slice_transpose}};
  return all;
}

Definition define(const op::Named& op) {
  std::unique_lock lock(named_mutex);
  static NamedDefinitions fallbacks = replaceable_definitions();
  const Define& own = named_definitions()[op.name];
  const Define found = own ? own : fallbacks[op.name];
  lock.unlock();
  if (!found) fail("{} has no reference; give it one with register_reference", op.name);
  Definition definition = found(op);
  if (!definition.values) fail("the reference of {} gives no values", op.name);
  return definition;
}

Definition define(const op::Transpose& op) {
  return view_of(op.input, permuted(dense_view(op.input), op.perm));
}
Definition define(const op::Slice& op) {
  return view_of(op.input, sliced(op.input, op.offsets, op.size));
}
Definition define(const op::StridedSlice& op) { return view_of(op.input, stepped(op)); }
Definition define(const op::BroadcastTo& op) {
  return view_of(op.input, broadcast(dense_view(op.input), op.output));
}
Definition define(const op::AsStrided& op) {
  const View view{op.size, op.strides, op.offset};
  return view_of({least_storage(view)}, view);
}
Definition define(const op::ViewCopy& op) { return copied(op.src, op.dst); }
Definition define(const op::FusedCopy& op) { return copied(op.src, op.dst); }
Definition define(const op::TensorMove& op) { return unchanged(op.input); }
Definition define(const op::DeviceCopy& op) { return unchanged(op.input); }
Definition define(const op::TransData& op) { return trans_data(op); }
Definition define(const op::Cast& op) {
  Definition cast = unchanged(op.input);
  cast.result_dtype = op.to_dtype;
  return cast;
}

}  // namespace

View broadcast(const View& view, const Dims& shape) {
  View result{shape, Dims(shape.size(), 0), view.offset};
  for (std::size_t back = 1; back <= std::min(shape.size(), view.shape.size()); ++back) {
    if (view.shape[view.shape.size() - back] != 1) {
      result.strides[shape.size() - back] = view.strides[view.shape.size() - back];
    }
  }
  return result;
}

Definition view_of(const Dims& input, const View& view) {
  return {{input}, view.shape, [view](const ArrayPtr& source) { return viewed(source, view); }};
}

void register_reference(const std::string& name, Define define) {
  const std::scoped_lock lock(named_mutex);
  if (named_definitions()[name]) fail("{} already has a reference", name);
  named_definitions()[name] = std::move(define);
}

Definition definition_of(const Op& op) {
  return std::visit([](const auto& chosen) { return define(chosen); }, op);
}

}  // namespace npusim::reference
