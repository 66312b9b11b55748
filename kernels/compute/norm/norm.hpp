// What the norms share with the gradient of their weights.
#pragma once

#include <cstdint>

#include "kernels/lib/vector/formula.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {

// Assumed, as the reductions'; 6 to 16 KiB, and 200 to 1500.
inline constexpr std::int64_t norm_code_bytes = 10 * kib;
inline constexpr std::int64_t norm_setup_operations = 600;

inline constexpr double layer_norm_epsilon = 1e-5;

OpParameter epsilon_parameter(double preset);

// The last axes of the first input, which must be those of the weights. Throws if they are not.
AxisSet weight_axes(const op::Named& op, const Dims& weights);

// Less its mean, and over its deviation. The formula's number is epsilon.
Vector standardized(Terms& in, const Vector& x);

Operator layer_norm_weights_grad();

}  // namespace npusim::kernels
