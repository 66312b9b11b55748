// int64, which the vector unit lacks, from instructions on its two int32 halves.
#pragma once

#include <cstdint>

#include "kernels/lib/vector/vector.hpp"

namespace npusim::kernels::wide {

// Between whole elements at `address` and their halves.
Vector split(const VectorKind& kind, isa::LocalAddress address);
void join(const Vector& vector, isa::LocalAddress address);

Vector constant(const VectorKind& kind, std::int64_t value);
// Adds, subtracts, multiplies, or takes the maximum or the minimum.
Vector combine(isa::Arithmetic operation, const Vector& a, const Vector& b);
Bits compare(isa::Relation relation, const Vector& a, const Vector& b);
Vector select(const Bits& bits, const Vector& chosen, const Vector& other);

}  // namespace npusim::kernels::wide
