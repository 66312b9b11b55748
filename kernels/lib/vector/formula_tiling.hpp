// The host's half of a formula: it merges the axes, and chooses tiles and blocks.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/lib/vector/formula.hpp"

namespace npusim::kernels {

// An input that is broadcast along the last axis must not span both a kept and a reduced axis.
struct FormulaTask {
  Formula formula = nullptr;
  std::vector<op::TensorType> inputs;
  Dims shape;           // to which all inputs broadcast; it has elements
  AxisSet reduced = 0;  // of its axes
  DType work = DType::float32;
  DType result = DType::float32;
  double number = 0;
  std::int64_t setup_operations = 0;
  // Several blocks may share a reduction. Their results then have the working type.
  bool may_share = false;
};

// Uses at most `request.cores` blocks. Throws if the buffer holds no tile.
FormulaPlan plan_formula(const FormulaTask& task, const TilingRequest& request);

// Whether the operands are flat arrays and scalars.
inline bool is_flat(const FormulaPlan& plan) { return plan.rank == 1 && plan.reductions == 0; }

// With the plan as its data.
Tiling tiling_of(const FormulaPlan& plan);

}  // namespace npusim::kernels
