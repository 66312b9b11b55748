#include "kernels/lib/vector/row_operator.hpp"

#include "kernels/lib/vector/formula_tiling.hpp"
#include "kernels/lib/vector/operand_types.hpp"

namespace npusim::kernels {
namespace {

OpShapes row_shapes(const RowOperator& row, const Op& op) {
  const auto& named = std::get<op::Named>(op);
  const DType first = typed_inputs(named, row.inputs).front().dtype;
  row.axes(named);
  return vector_shapes(named, named.input(), first, true);
}

Tiling tile_rows(const RowOperator& row, const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  const DType result = output_dtype(request.op, request.dtype);
  check_float_result(named, result);
  return tiling_of(
      plan_formula({.formula = row.formula,
                    .inputs = typed_inputs(named, row.inputs, request.dtype),
                    .shape = named.input(),
                    .reduced = row.axes(named),
                    .result = result,
                    .number = row.number.empty() ? 0 : named.attribute<double>(row.number),
                    .setup_operations = row.setup_operations},
                   request));
}

}  // namespace

Operator declare_row_operator(const RowOperator& row) {
  const isa::KernelFunction program = formula_program(row.formula, row.inputs);
  return {
      .name = row.name,
      .parameters = row.parameters,
      .shapes = std::bind_front(row_shapes, row),
      .kernels = {{.name = row.name,
                   .tile = std::bind_front(tile_rows, row),
                   .variants = {{formula_key::whole, program}, {formula_key::in_pieces, program}},
                   .max_tiling_bytes = sizeof(FormulaPlan),
                   .code_bytes = row.code_bytes}},
      .evidence = row.evidence};
}

}  // namespace npusim::kernels
