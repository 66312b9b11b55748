#include "kernels/lib/cube/cube_operands.hpp"

#include <algorithm>

#include "npu_model/isa/cube_instructions.hpp"

namespace npusim::kernels {

void check_cube_operands(const op::Named& op, std::size_t least, std::size_t most,
                         std::size_t factors) {
  op.input(least - 1);
  if (op.inputs.size() > most) {
    fail("{} takes at most {} inputs, but has {}", op.name, most, op.inputs.size());
  }
  const auto check_type = [&](DType dtype) {
    if (isa::is_cube_type(dtype)) return;
    fail(ErrorCode::not_supported, "{} takes and gives float16, bfloat16 or float32, not {}",
         op.name, dtype_name(dtype));
  };
  for (std::size_t port = 0; port < std::min(factors, op.dtypes.size()); ++port) {
    check_type(op.dtypes[port]);
    if (op.dtypes[port] == op.dtypes[0]) continue;
    fail(ErrorCode::not_supported, "the inputs of {} must have one type, but are {} and {}",
         op.name, dtype_name(op.dtypes[0]), dtype_name(op.dtypes[port]));
  }
  if (op.result) check_type(op.result->dtype);
}

std::optional<DType> stated_dtype(const op::Named& op) {
  return op.result ? std::optional(op.result->dtype) : std::nullopt;
}

std::int64_t divisor_up_to(std::int64_t number, std::int64_t start) {
  std::int64_t divisor = std::clamp<std::int64_t>(start, 1, 1 << 16);
  while (number % divisor != 0) --divisor;
  return divisor;
}

bool switch_attribute(const op::Named& op, const std::string& key) {
  const auto value = op.attribute<std::int64_t>(key);
  if (value != 0 && value != 1) fail("{} must be 0 or 1, not {}", key, value);
  return value == 1;
}

}  // namespace npusim::kernels
