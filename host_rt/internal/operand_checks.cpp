#include "host_rt/internal/operand_checks.hpp"

#include "base/convert.hpp"
#include "host_rt/internal/extent.hpp"

namespace npusim::host {
namespace {

// Runs a check, and starts its complaint with the operand's name.
template <class Check>
void about(std::string_view kernel, std::string_view side, std::size_t port, Check check) {
  try {
    check();
  } catch (const Error& error) {
    fail(ErrorCode::operator_invalid, "{} {} of {}: {}", side, port, kernel, error.what());
  }
}

void check_tensor(const Tensor& tensor, DType dtype, const Dims& shape) {
  if (tensor.dtype() != dtype) {
    fail("dtype is {}, and must be {}", dtype_name(tensor.dtype()), dtype_name(dtype));
  }
  if (tensor.data().bytes() < byte_size(shape, dtype)) {
    fail("shape {} is too small for {}", format_dims(tensor.shape()), format_dims(shape));
  }
}

void check_values(const CallOperand& operand, const std::vector<Interval>& range) {
  if (range.empty() || operand.buffer.placement() != Placement::host) return;
  const DType dtype = operand.descriptor.dtype;
  if (!is_castable(dtype) || is_float(dtype)) fail("value_range needs an integer type");
  Dims values(static_cast<std::size_t>(element_count(operand.descriptor.shape)));
  if (values.size() != range.size()) {
    fail("it has {} elements, and value_range has {}", values.size(), range.size());
  }
  convert_elements(dtype, DType::int64, operand.buffer.host_bytes().data(),
                   std::as_writable_bytes(std::span(values)).data(), std::ssize(values));
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!range[index].contains(values[index])) {
      fail("element {} is {}, outside its value_range", index, values[index]);
    }
  }
}

void check_aliases(const CallOperand& output, const Descriptor& descriptor,
                   const std::vector<CallOperand>& inputs) {
  for (const std::int64_t port : descriptor.aliased_inputs) {
    if (port >= std::ssize(inputs) ||
        extent_of(inputs[port].buffer.slice(0, 0)) != extent_of(output.buffer.slice(0, 0))) {
      fail("it must share the memory of input {}", port);
    }
  }
}

void check_operand(const CallOperand& operand, const Descriptor* declared) {
  const std::int64_t needed = storage_bytes(operand.descriptor);
  if (operand.buffer.bytes() < needed) {
    fail("its buffer has {} bytes, and needs {}", operand.buffer.bytes(), needed);
  }
  if (operand.constant && operand.buffer.placement() != Placement::host) {
    fail("a constant must be on the host");
  }
  check_values(operand, operand.descriptor.value_range);
  if (declared == nullptr) return;
  check_against(*declared, operand.descriptor);
  check_values(operand, declared->value_range);
}

}  // namespace

void check_inputs(const Op& op, const std::vector<Tensor>& inputs) {
  if (inputs.empty()) fail(ErrorCode::operator_null, "{} was given no input", op_name(op));
  const DType dtype = inputs.front().dtype();
  if (dtype == DType::string) {
    fail(ErrorCode::operator_invalid, "{} cannot take a string tensor", op_name(op));
  }
  validate_op(op, dtype);
  const std::vector<Dims> shapes = input_shapes(op);
  if (inputs.size() != shapes.size()) {
    fail(ErrorCode::operator_invalid, "{} takes {} inputs, and was given {}", op_name(op),
         shapes.size(), inputs.size());
  }
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    about(op_name(op), "input", port,
          [&] { check_tensor(inputs[port], input_dtype(op, dtype, port), shapes[port]); });
  }
}

void check_output(const Op& op, const Descriptor& result, const Tensor& output) {
  about(op_name(op), "output", 0, [&] { check_tensor(output, result.dtype, result.shape); });
}

void check_call(const KernelCall& call) {
  const std::string& name = call.entry->kernel.name;
  const std::vector<Descriptor>& declared = call.entry->interface.operands;
  const std::size_t given = call.inputs.size() + call.outputs.size();
  if (!declared.empty() && declared.size() != given) {
    fail(ErrorCode::operator_invalid, "{} takes {} operands, and was given {}", name,
         declared.size(), given);
  }
  for (std::size_t port = 0; port < call.inputs.size(); ++port) {
    about(name, "input", port,
          [&] { check_operand(call.inputs[port], declared.empty() ? nullptr : &declared[port]); });
  }
  for (std::size_t port = 0; port < call.outputs.size(); ++port) {
    const CallOperand& output = call.outputs[port];
    const Descriptor* wanted = declared.empty() ? nullptr : &declared[call.inputs.size() + port];
    about(name, "output", port, [&] {
      if (output.buffer.placement() != Placement::device) fail("it must be on the device");
      check_operand(output, wanted);
      check_aliases(output, output.descriptor, call.inputs);
      if (wanted != nullptr) check_aliases(output, *wanted, call.inputs);
    });
  }
}

}  // namespace npusim::host
