#include "testbench/reference/problem.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "kernels/operator.hpp"
#include "testbench/reference/generated.hpp"
#include "testbench/reference/stock_definitions.hpp"
#include "testbench/workload/npy.hpp"

namespace npusim::reference {
namespace {

TensorLayout dense_layout(DType dtype, const Dims& shape) {
  return {dtype, dense_view(shape), element_count(shape)};
}

// A tensor in a private format lies in order, whatever its strides say.
TensorLayout as_stored(TensorLayout layout) {
  if (is_private(layout.format)) layout.view = dense_view(layout.view.shape, layout.view.offset);
  return layout;
}

Definition define_step(const Step& step) {
  if (operator_of(step.op).computes) return definition_of(step.op);
  const OpShapes shapes = shapes_of(step.op);
  return {.inputs = shapes.inputs, .result = shapes.result, .result_dtype = shapes.result_dtype};
}

Operands step_operands(const Step& step) {
  const Definition definition = define_step(step);
  Operands operands{
      .output = dense_layout(definition.result_dtype.value_or(step.dtype), definition.result),
      .into_view = definition.into.has_value()};
  for (const Dims& shape : definition.inputs) {
    operands.inputs.push_back(
        dense_layout(input_dtype(step.op, step.dtype, operands.inputs.size()), shape));
  }
  if (const auto& view = definition.into)
    operands.output = {step.dtype, *view, least_storage(*view)};
  return operands;
}

ArrayPtr load(NpyReader& file, DType dtype) {
  std::vector<std::byte> bytes(byte_size(file.shape(), dtype));
  file.read(0, bytes);
  return stored(dtype, std::move(bytes));
}

ArrayPtr user_source(const std::string& path, const Operands& operands) {
  const DType dtype = operands.inputs.front().dtype;
  NpyReader file(path, dtype);
  if (file.elements() != operands.source_elements()) {
    fail("data: {} holds {} elements, but the source's storage has {}", path, file.elements(),
         operands.source_elements());
  }
  std::vector<Input> inputs;
  std::int64_t done_bytes = 0;
  for (const TensorLayout& input : operands.inputs) {
    if (input.dtype != dtype) fail("data: one file cannot hold inputs of several types");
    std::vector<std::byte> bytes(storage_bytes(input));
    file.read(std::exchange(done_bytes, done_bytes + std::ssize(bytes)), bytes);
    inputs.push_back({stored(dtype, std::move(bytes)), input.storage_elements});
  }
  return joined(inputs);
}

ArrayPtr generated_source(const Definition& definition, const Operands& operands) {
  std::vector<Input> inputs;
  for (const auto& [dtype, view, elements, format] : operands.inputs) {
    const Seed seed = nth_seed(inputs.size());
    const bool numbers = definition.slack || dtype != operands.output.dtype;
    inputs.push_back({definition.addends > 0 ? random_addends(dtype, seed, definition.addends)
                      : definition.tame      ? random_tame_numbers(dtype, seed)
                      : numbers              ? random_numbers(dtype, seed)
                                             : random_bits(dtype, seed),
                      elements});
  }
  return joined(inputs);
}

// The file holds the result's elements or, for a copy into a view, the whole storage, flat.
ElementsPtr user_result(const std::string& path, const TensorLayout& output,
                        const Footprint& footprint) {
  NpyReader file(path, output.dtype);
  const Dims& shape = output.view.shape;
  const bool whole = file.shape() != shape && file.shape() == Dims{output.storage_elements};
  if (!whole && file.elements() != element_count(shape)) {
    fail("expect: {} has the shape {}, but the result has the shape {}", path,
         format_dims(file.shape()), format_dims(shape));
  }
  return viewed(load(file, output.dtype),
                footprint.in_same_order(whole ? output.view : dense_view(shape)));
}

Definition define_copy(const Operands& operands, const Footprint& footprint) {
  return {.values = [&](const ArrayPtr& source) {
    const View spread = broadcast(operands.inputs.front().view, operands.output.view.shape);
    return viewed(source, footprint.in_same_order(spread));
  }};
}

}  // namespace

std::int64_t Operands::source_elements() const {
  std::int64_t elements = 0;
  for (const TensorLayout& input : inputs) elements += input.storage_elements;
  return elements;
}

Operands operands_of(const Case& item) {
  if (const Step* step = item.step()) {
    validate_op(step->op, step->dtype);
    Operands operands = step_operands(*step);
    if (item.op_input_elements > 0)
      operands.inputs = {dense_layout(step->dtype, {item.op_input_elements})};
    return operands;
  }
  const CopyRequest& request = *item.request();
  validate_request(request);
  const auto& [src, dst, aliasing] = request;
  return {.inputs = {as_stored(src)},
          .output = dst ? as_stored(*dst) : dense_layout(src.dtype, src.view.shape),
          .into_view = dst.has_value()};
}

std::int64_t storage_bytes(const TensorLayout& layout) {
  return byte_size({layout.storage_elements}, layout.dtype);
}

Tolerance tolerance_of(const Definition& definition, const ArrayPtr& source, bool generated) {
  const bool rounds = definition.addends > 0 || definition.slack;
  if (!rounds || !is_float(definition.result_dtype.value_or(source->dtype()))) return {};
  const bool exact = generated && definition.addends > 0;
  return [=, slack = definition.slack](std::int64_t number, double expected, double actual) {
    if (expected == actual) return true;
    if (exact) return false;
    if (std::isnan(expected) && std::isnan(actual)) return true;
    if (!slack) return false;
    const double allowed = slack(*source, number);
    return allowed == any_value ||
           (std::isfinite(expected) && std::abs(expected - actual) <= allowed);
  };
}

Problem make_problem(const Case& item, const Operands& operands, const Chip& chip) {
  const bool generated = item.data_path.empty();
  Problem problem{.result = {.footprint = Footprint(operands.output.view)}};
  Expectation& result = problem.result;
  const Definition definition =
      item.step() != nullptr ? define_step(*item.step()) : define_copy(operands, result.footprint);
  problem.source =
      generated ? generated_source(definition, operands) : user_source(item.data_path, operands);
  if (operands.into_view) {
    problem.destination = random_bits(operands.output.dtype, Seed::destination);
  }

  if (!item.expect_path.empty()) {
    result.values = user_result(item.expect_path, operands.output, result.footprint);
  } else if (definition.values && element_count(operands.output.view.shape) > 0) {
    const FloatOverflow overflow =
        chip.vector_has_infinity_mode ? FloatOverflow::infinite : FloatOverflow::largest;
    result.values = converted(definition.values(problem.source), operands.output.dtype, overflow);
  }
  result.tolerance = tolerance_of(definition, problem.source, generated);
  return problem;
}

Fill fill_from(const ArrayPtr& array) {
  if (!array) return {};
  return [array](std::int64_t offset_bytes, std::span<std::byte> out) {
    array->read_bytes(offset_bytes, out);
  };
}

}  // namespace npusim::reference
