#include "host_rt/operand.hpp"

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/overloaded.hpp"

namespace npusim {
namespace {

// The descriptor tells of the whole storage, so a view of a part needs one of its own.
CallOperand operand_of_view(const Tensor& tensor) {
  Descriptor descriptor = tensor.descriptor();
  if (tensor.dtype() == DType::string) return {descriptor, tensor.storage()};
  if (!tensor.shape().empty() && tensor.view() == dense_view(descriptor.origin())) {
    return {descriptor, tensor.storage().slice(0, storage_bytes(descriptor))};
  }
  const Descriptor part{.name = descriptor.name,
                        .dtype = descriptor.dtype,
                        .shape = tensor.shape(),
                        .placement = descriptor.placement,
                        .origin_dtype = descriptor.origin_dtype};
  return {part, tensor.data()};
}

CallOperand snapshot(const Tensor& tensor) {
  if (tensor.descriptor().placement != Placement::host) {
    fail("{} must be on the host", to_string(tensor.descriptor()));
  }
  CallOperand result = operand_of_view(tensor);
  result.descriptor.format = result.descriptor.origin_format = Format::nd;
  result.buffer = result.buffer ? result.buffer.clone() : Storage::on_host(0);
  return result;
}

}  // namespace

CallOperand operand(const Tensor& tensor, std::optional<DType> as) {
  const bool on_host = tensor.descriptor().placement == Placement::host;
  if (on_host && !tensor.shape().empty()) {
    fail("{} has axes; upload it, or pass it as a host_operand", to_string(tensor.descriptor()));
  }
  CallOperand result = on_host ? snapshot(tensor) : operand_of_view(tensor);
  result.descriptor.placement = Placement::device;
  if (!as || *as == tensor.dtype()) return result;
  if (element_bytes(*as) != element_bytes(tensor.dtype())) {
    fail("a {} tensor cannot pass as {}, whose elements have another size",
         dtype_name(tensor.dtype()), dtype_name(*as));
  }
  result.descriptor.origin_dtype = tensor.descriptor().origin_dtype.value_or(tensor.dtype());
  result.descriptor.dtype = *as;
  return result;
}

CallOperand scalar_operand(std::variant<bool, std::int64_t, double> number, DType dtype) {
  if (!is_castable(dtype)) fail("a number cannot be converted to {}", dtype_name(dtype));
  const Storage buffer = Storage::on_host(element_bytes(dtype));
  const auto convert = [&](DType from, const auto& value) {
    convert_elements(from, dtype, std::as_bytes(std::span(&value, 1)).data(),
                     buffer.host_bytes().data(), 1, pytorch_cast);
  };
  std::visit(Overloaded{[&](bool value) { convert(DType::boolean, value); },
                        [&](std::int64_t value) { convert(DType::int64, value); },
                        [&](double value) { convert(DType::float64, value); }},
             number);
  return {{.dtype = dtype}, buffer};
}

CallOperand host_operand(const Tensor& tensor) { return snapshot(tensor); }

CallOperand constant_operand(const Tensor& tensor) {
  CallOperand result = snapshot(tensor);
  result.constant = true;
  return result;
}

}  // namespace npusim
