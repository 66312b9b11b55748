// The functions that the vector unit lacks, on float32, from the instructions that it has.
#pragma once

#include "kernels/lib/vector/vector.hpp"

namespace npusim::kernels {

Vector sigmoid(Vector x);
Vector tanh(Vector x);
Vector erf(const Vector& x);
Vector sin(const Vector& x);
Vector cos(const Vector& x);
Vector softplus(const Vector& x);
Vector pow(const Vector& base, const Vector& exponent);

// The form with tanh, and its derivative.
Vector gelu(const Vector& x);
Vector gelu_slope(const Vector& x);
Vector swish(const Vector& x);
Vector swish_slope(const Vector& x);

}  // namespace npusim::kernels
