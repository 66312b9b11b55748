#include "kernels/op.hpp"

#include <array>

#include "base/overloaded.hpp"
#include "kernels/op_views.hpp"

namespace npusim {
namespace {

template <class T>
concept WritesView = requires(T op) { op.dst; };

template <class T>
concept ReadsView = requires(T op) { source_view(op); };

Dims storage_shape(const View& view) { return {least_storage(view)}; }

}  // namespace

std::string_view op_name(const Op& op) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Transpose", "Slice", "StridedSlice", "BroadcastTo", "AsStrided", "ViewCopy", "TensorMove",
       "DeviceCopy", "Cast", "TransData", "FusedCopy", "MatMul", "ReduceSum", "SliceTranspose"});
  static_assert(names.size() == std::variant_size_v<Op>);
  return names.at(op.index());
}

std::vector<Dims> input_shapes(const Op& op) {
  using Shapes = std::vector<Dims>;
  return std::visit(
      Overloaded{
          [](const op::AsStrided& strided) { return Shapes{storage_shape(source_view(strided))}; },
          [](const WritesView auto& copy) { return Shapes{storage_shape(copy.src)}; },
          [](const op::MatMul& product) {
            Shapes shapes{{product.m, product.k}, {product.k, product.n}};
            if (product.bias_relu) shapes.push_back({product.n});
            return shapes;
          },
          [](const auto& other) { return Shapes{other.input}; }},
      op);
}

Dims output_shape(const Op& op) {
  return std::visit(
      Overloaded{
          [](const ReadsView auto& layout) { return source_view(layout).shape; },
          [](const WritesView auto& copy) { return copy.dst.shape; },
          [](const op::TransData& trans) { return trans.output; },
          [](const op::MatMul& product) { return Dims{product.m, product.n}; },
          [](const op::ReduceSum& sum) { return Dims(sum.input.begin() + 1, sum.input.end()); },
          [](const op::SliceTranspose& both) {
            return source_view(op::Transpose{both.size, both.perm}).shape;
          },
          [](const auto& other) { return other.input; }},
      op);
}

DType output_dtype(const Op& op, DType dtype) {
  const auto* cast = std::get_if<op::Cast>(&op);
  return cast != nullptr ? cast->to_dtype : dtype;
}

}  // namespace npusim
