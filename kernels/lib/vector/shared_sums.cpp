#include "kernels/lib/vector/shared_sums.hpp"

namespace npusim::kernels {

bool meet_in_last_block(isa::Core& core, DeviceAddress meeting) {
  const std::int64_t others = core.block().count - 1;
  core.barrier_all();
  if (core.block().index < others) {
    const DeviceAddress own = meeting + meeting_bytes(core.block().index);
    core.issue(isa::ScalarWrite{.space = isa::Space::gm, .address = raw(own), .bits = 1});
    return false;
  }
  if (others > 0) core.issue(isa::PollSlots{meeting, others, meeting_bytes(1)});
  return true;
}

FormulaPlan plan_combination(Formula formula, DType work, std::int64_t parts,
                             const op::TensorType& result, TilingRequest request) {
  const Dims shape{parts, element_count(result.shape)};
  request.cores = 1;
  return plan_formula({formula, {{work, shape}}, shape, 0b01, work, result.dtype}, request);
}

FormulaPlan plan_filling(const op::TensorType& result, double number,
                         const TilingRequest& request) {
  return plan_formula(
      {.formula = only_number, .shape = result.shape, .result = result.dtype, .number = number},
      request);
}

}  // namespace npusim::kernels
