#include "kernels/lib/vector/wide_integers.hpp"

#include <algorithm>

namespace npusim::kernels::wide {
namespace {

VectorKind narrow(VectorKind kind) {
  kind.dtype = DType::int32;
  return kind;
}
Vector low(const Vector& x) { return {narrow(x.kind), x.place}; }
Vector high(const Vector& x) { return {narrow(x.kind), x.high}; }
Vector from_halves(const Vector& lower, const Vector& upper) {
  Vector whole{lower.kind, lower.place, upper.place};
  whole.kind.dtype = DType::int64;
  return whole;
}

Vector operator&(Vector x, int mask) {
  return kernels::combine(isa::Arithmetic::bit_and, std::move(x), mask);
}
Vector operator>>(Vector x, int bits) {
  return kernels::combine(isa::Arithmetic::shift_right, std::move(x), bits);
}

// Flips the top bit, so that unsigned numbers are in signed order.
Vector biased(Vector x) { return std::move(x) + INT32_MIN; }

// 1 where a is below b, as unsigned numbers.
Vector below(const Vector& a, const Vector& b) {
  const Vector left = biased(a);
  return as_number(kernels::compare(isa::Relation::less, left, biased(b)));
}

// The upper half of an unsigned product, from its 16-bit quarters.
Vector product_carry(const Vector& a, const Vector& b) {
  const Vector a0 = a & 0xffff;
  const Vector a1 = a >> 16;
  const Vector b0 = b & 0xffff;
  const Vector b1 = b >> 16;
  Vector first = (a0 * b0) >> 16;
  first = a1 * b0 + first;
  Vector second = first & 0xffff;
  second = a0 * b1 + second;
  first = std::move(first) >> 16;
  second = (std::move(second) >> 16) + first;
  return a1 * b1 + second;
}

}  // namespace

Vector split(const VectorKind& kind, isa::LocalAddress address) {
  Vector words{narrow(kind), {address}};
  words.kind.count *= 2;
  const Vector lower = every_other(words, 0);
  return from_halves(lower, every_other(words, 1));
}

void join(const Vector& vector, isa::LocalAddress address) {
  const VectorKind& kind = vector.kind;
  VectorPipe& pipe = *kind.pipe;
  const std::int64_t lower = vector.place.address;
  const std::int64_t upper = vector.high.address;
  if (pipe.io() != nullptr && !pipe.io()->rules.has_gather) {
    Box box(4);
    box.add({2, upper - lower, 4});
    box.add({kind.count, 4, 8});
    pipe.barrier();
    pipe.io()->hand_over(isa::Pipe::vector, isa::Pipe::scalar);
    scalar_copy(pipe.io()->core, lower, address, box);
    return pipe.io()->hand_over(isa::Pipe::scalar, isa::Pipe::vector);
  }
  // Word n of the result is lane n / 2 of the half n % 2.
  const std::int64_t first = std::min(lower, upper);
  Vector words = lane_numbers({&pipe, DType::int32, Room::wide, 2 * kind.count});
  const Vector half = (words & 1) * (upper - lower) + (lower - first);
  const Vector offsets = (std::move(words) & ~1) * 2 + half;
  pipe.calculate(
      isa::Gather{.dst = address,
                  .src = static_cast<isa::LocalAddress>(first),
                  .src_bytes = static_cast<std::uint32_t>(std::abs(upper - lower) + 4 * kind.count),
                  .offsets = offsets.place.address,
                  .count = offsets.kind.lanes(),
                  .element_bytes = 4});
}

Vector constant(const VectorKind& kind, std::int64_t value) {
  const Vector lower = kernels::constant(narrow(kind), static_cast<std::int32_t>(value));
  return from_halves(lower,
                     kernels::constant(narrow(kind), static_cast<std::int32_t>(value >> 32)));
}

Vector combine(isa::Arithmetic operation, const Vector& a, const Vector& b) {
  using enum isa::Arithmetic;
  if (operation == maximum || operation == minimum) {
    const auto relation = operation == maximum ? isa::Relation::greater : isa::Relation::less;
    return wide::select(wide::compare(relation, a, b), a, b);
  }
  const Vector lower = kernels::combine(operation, low(a), low(b));
  if (operation == multiply) {
    Vector upper = product_carry(low(a), low(b));
    upper = low(a) * high(b) + upper;
    return from_halves(lower, high(a) * low(b) + upper);
  }
  const Vector carry = operation == add ? below(lower, low(a)) : below(low(a), low(b));
  return from_halves(
      lower, kernels::combine(operation, kernels::combine(operation, high(a), high(b)), carry));
}

// The lower halves decide where the upper ones are equal.
Bits compare(isa::Relation relation, const Vector& a, const Vector& b) {
  const Bits tied = kernels::compare(isa::Relation::equal, high(a), high(b));
  const Vector left = kernels::select(tied, biased(low(a)), high(a));
  return kernels::compare(relation, left, kernels::select(tied, biased(low(b)), high(b)));
}

Vector select(const Bits& bits, const Vector& chosen, const Vector& other) {
  const Vector lower = kernels::select(bits, low(chosen), low(other));
  return from_halves(lower, kernels::select(bits, high(chosen), high(other)));
}

}  // namespace npusim::kernels::wide
