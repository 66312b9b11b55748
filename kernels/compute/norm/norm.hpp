// What the norms share with the gradient of their weights.
#pragma once

#include <cstdint>

#include "kernels/lib/vector/formula.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {

// As the reductions'.
inline constexpr UncertainCount norm_code_bytes{"norm code", 10 * kib, 6 * kib, 16 * kib,
                                                Origin::assumed};
inline constexpr UncertainCount norm_setup_operations{"norm set-up", 600, 200, 1500,
                                                      Origin::assumed};

inline constexpr double layer_norm_epsilon = 1e-5;

OpParameter epsilon_parameter(double preset);

// The last axes of the first input, which must be those of the weights. Throws if they are not.
AxisSet weight_axes(const op::Named& op, const Dims& weights);

// Less its mean, and over its deviation. The formula's number is epsilon.
Vector standardized(Terms& in, const Vector& x);

Operator layer_norm_weights_grad();

}  // namespace npusim::kernels
