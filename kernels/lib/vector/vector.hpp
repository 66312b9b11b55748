// Arithmetic on dense vectors in the unified buffer. Each call issues instructions, and gives a
// vector that holds a register. An operand that is moved in, or a temporary, may be overwritten.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/lib/vector/vector_pipe.hpp"

namespace npusim::kernels {

// What vectors that may be combined have in common.
struct VectorKind {
  VectorPipe* pipe = nullptr;
  DType dtype = DType::float32;  // float16, float32, int32 or int64
  Room room = Room::tile;
  std::int64_t count = 0;

  // The hardware has no 64-bit lanes, so an int64 is two vectors of int32.
  bool is_wide() const { return dtype == DType::int64; }
  DType lane_dtype() const { return is_wide() ? DType::int32 : dtype; }
  std::uint8_t lane_bytes() const { return static_cast<std::uint8_t>(element_bytes(lane_dtype())); }
  std::uint32_t lanes() const { return static_cast<std::uint32_t>(count); }
};

struct Vector {
  VectorKind kind;
  Place place;
  Place high;  // the upper halves of a wide one
};

// Calls visit(to, from) with the addresses of two vectors; for wide ones, of each half.
void for_each_half(const Vector& destination, const Vector& source, const auto& visit) {
  visit(destination.place.address, source.place.address);
  if (source.kind.is_wide()) visit(destination.high.address, source.high.address);
}

// The outcome of a comparison, for each lane.
struct Bits {
  VectorKind compared;
  Place place;
  bool negated = false;
};

// Registers whose contents are yet to be written.
Vector blank(const VectorKind& kind);
// An integer type needs a whole value that it can hold.
Vector constant(const VectorKind& kind, double value);
// The `count` lanes from `first` on, which must start a block.
Vector part_of(const Vector& whole, std::int64_t first, std::int64_t count);
void copy_into(const Vector& destination, const Vector& source);

// From and to elements of any castable type. One that needs no conversion is used where it lies.
Vector read_elements(const VectorKind& kind, isa::LocalAddress address, DType stored);
void write_elements(const Vector& vector, isa::LocalAddress address, DType stored);

Vector combine(isa::Arithmetic operation, Vector a, Vector b);
Vector combine(isa::Arithmetic operation, Vector a, double b);
Vector apply(isa::UnaryFunction function, Vector x);  // on floats
Bits compare(isa::Relation relation, const Vector& a, const Vector& b);
inline Bits compare(isa::Relation relation, const Vector& a, double b) {
  return compare(relation, a, constant(a.kind, b));
}
Vector select(const Bits& bits, Vector chosen, Vector other);
// The even lanes, or the odd ones.
Vector every_other(const Vector& vector, int phase);
// 0, 1, 2 and so on, as int32.
Vector lane_numbers(VectorKind kind);
// Of float32 within the range of int32; ties go to even.
Vector nearest_whole(Vector x);

template <class T>
concept VectorOrNumber = std::is_same_v<T, Vector> || std::is_arithmetic_v<T>;

Vector operator+(Vector a, VectorOrNumber auto b) {
  return combine(isa::Arithmetic::add, std::move(a), std::move(b));
}
Vector operator*(Vector a, VectorOrNumber auto b) {
  return combine(isa::Arithmetic::multiply, std::move(a), std::move(b));
}
Vector max(Vector a, VectorOrNumber auto b) {
  return combine(isa::Arithmetic::maximum, std::move(a), std::move(b));
}
Vector min(Vector a, VectorOrNumber auto b) {
  return combine(isa::Arithmetic::minimum, std::move(a), std::move(b));
}
inline Vector operator-(Vector a, Vector b) {
  return combine(isa::Arithmetic::subtract, std::move(a), std::move(b));
}
inline Vector operator-(Vector x) { return std::move(x) * -1; }
inline Vector operator/(Vector a, Vector b) {
  return combine(isa::Arithmetic::divide, std::move(a), std::move(b));
}
inline Vector reciprocal(Vector x) {
  Vector one = constant(x.kind, 1);
  return std::move(one) / std::move(x);
}
inline Vector abs(Vector x) {
  if (!is_float(x.kind.dtype)) return max(-x, x);
  return apply(isa::UnaryFunction::absolute, std::move(x));
}
inline Vector exp(Vector x) { return apply(isa::UnaryFunction::exponential, std::move(x)); }
inline Vector log(Vector x) { return apply(isa::UnaryFunction::logarithm, std::move(x)); }
inline Vector sqrt(Vector x) { return apply(isa::UnaryFunction::square_root, std::move(x)); }
inline Bits is_zero(const Vector& x) { return compare(isa::Relation::equal, x, 0); }

// `value` where the bit is set, and `other` elsewhere.
inline Vector replaced(const Bits& bits, double value, Vector other) {
  Vector chosen = constant(other.kind, value);
  return select(bits, std::move(chosen), std::move(other));
}
// 1 where the bit is set, and 0 elsewhere; never wide.
inline Vector as_number(const Bits& bits) { return replaced(bits, 1, constant(bits.compared, 0)); }

}  // namespace npusim::kernels
