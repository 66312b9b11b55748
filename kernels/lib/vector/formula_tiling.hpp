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
  UncertainCount setup_operations = 0;
  // Several blocks may share a reduction. Their results then have the working type.
  bool may_share = false;
};

// Uses at most `request.cores` blocks. Throws if the buffer holds no tile.
FormulaPlan plan_formula(const FormulaTask& task, const TilingRequest& request);

// Whether the operands are flat arrays and scalars.
inline bool is_flat(const FormulaPlan& plan) { return plan.rank == 1 && plan.reductions == 0; }

// Each strategy has a tiling key of its own, so that an operator's evidence can name those that
// were measured.
namespace formula_key {
inline constexpr std::uint64_t flat = 0;
inline constexpr std::uint64_t broadcast = 1;
inline constexpr std::uint64_t whole = 2;
inline constexpr std::uint64_t in_pieces = 3;
inline constexpr std::uint64_t shared = 4;
// Added for what the vector unit has no instructions for: int64, and reductions of integers.
inline constexpr std::uint64_t emulated = 8;
}  // namespace formula_key

// With the plan as its data.
Tiling tiling_of(const FormulaPlan& plan);

}  // namespace npusim::kernels
