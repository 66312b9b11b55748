// An operand of a kernel that is called by name: a descriptor and a buffer.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "host_rt/tensor.hpp"

namespace npusim {

// The descriptor says where the kernel finds the operand. One on the host travels inside the
// argument buffer; one on the device whose buffer is still on the host is uploaded at launch.
struct CallOperand {
  Descriptor descriptor;
  Storage buffer;
  bool constant = false;  // tiling may read it, and is cached by its value
};

// A contiguous device tensor, or a host tensor without axes. `as` must have the same size.
CallOperand operand(const Tensor& tensor, std::optional<DType> as = {});

// A bare number, converted to the operator's type.
CallOperand scalar_operand(std::variant<bool, std::int64_t, double> number, DType dtype);

// A small host tensor, such as a permutation, with the values that it has now.
CallOperand host_operand(const Tensor& tensor);
CallOperand constant_operand(const Tensor& tensor);

}  // namespace npusim
