#include "kernels/lib/vector/vector.hpp"

#include "kernels/lib/vector/wide_integers.hpp"

namespace npusim::kernels {
namespace {

using isa::Arithmetic;
using isa::Relation;

// Gives up the operand's register, so that the result may take it.
isa::LocalAddress released(Vector& operand) {
  operand.place.lease.reset();
  return operand.place.address;
}

void cast(const VectorKind& kind, isa::LocalAddress dst, DType to, isa::LocalAddress src,
          DType from) {
  CastMode mode = pytorch_cast;
  mode.overflows_to_infinity = kind.pipe->overflows_to_infinity;
  kind.pipe->calculate(isa::Cast{dst, src, kind.lanes(), to, from, mode});
}

// The hardware tells only whether integers are equal.
Bits order_integers(Relation relation, const Vector& a, const Vector& b) {
  const bool at_least = relation == Relation::greater_equal || relation == Relation::less;
  Bits bits = relation == Relation::not_equal
                  ? compare(Relation::equal, a, b)
                  : compare(Relation::equal, at_least ? max(a, b) : min(a, b), a);
  bits.negated = relation != Relation::greater_equal && relation != Relation::less_equal;
  return bits;
}

}  // namespace

Vector blank(const VectorKind& kind) {
  Vector made{kind, kind.pipe->registers.take(kind.room)};
  if (kind.is_wide()) made.high = kind.pipe->registers.take(kind.room);
  return made;
}

Vector constant(const VectorKind& kind, double value) {
  if (kind.is_wide()) return wide::constant(kind, static_cast<std::int64_t>(value));
  std::uint32_t bits = 0;
  convert_elements(DType::float64, kind.dtype, reinterpret_cast<const std::byte*>(&value),
                   reinterpret_cast<std::byte*>(&bits), 1);
  Vector made = blank(kind);
  kind.pipe->calculate(isa::Duplicate{
      {made.place.address}, isa::Lanes::counted(kind.count), bits, kind.lane_bytes()});
  return made;
}

Vector part_of(const Vector& whole, std::int64_t first, std::int64_t count) {
  const std::int64_t offset = first * whole.kind.lane_bytes();
  Vector part{whole.kind, whole.place.after(offset), whole.high.after(offset)};
  part.kind.count = count;
  return part;
}

void copy_into(const Vector& destination, const Vector& source) {
  const VectorKind& kind = source.kind;
  kind.pipe->barrier();
  for_each_half(destination, source, [&](isa::LocalAddress to, isa::LocalAddress from) {
    kind.pipe->issue(isa::Copy{{to}, {from}, isa::Lanes::counted(kind.count), kind.lane_bytes()});
  });
}

Vector read_elements(const VectorKind& kind, isa::LocalAddress address, DType stored) {
  Place place{address};
  if (stored != kind.dtype) {
    place = kind.pipe->registers.take(kind.is_wide() ? Room::wide : kind.room);
    cast(kind, place.address, kind.dtype, address, stored);
  }
  return kind.is_wide() ? wide::split(kind, place.address) : Vector{kind, place};
}

void write_elements(const Vector& vector, isa::LocalAddress address, DType stored) {
  if (vector.kind.is_wide()) return wide::join(vector, address);
  if (stored == vector.kind.dtype && vector.kind.pipe->redirect(vector.place.address, address))
    return;
  cast(vector.kind, address, stored, vector.place.address, vector.kind.dtype);
}

Vector combine(Arithmetic operation, Vector a, Vector b) {
  const VectorKind kind = a.kind;
  if (kind.is_wide()) return wide::combine(operation, a, b);
  const isa::LocalAddress left = released(a);
  const isa::LocalAddress right = released(b);
  Vector made = blank(kind);
  kind.pipe->calculate(isa::Binary{operation,
                                   kind.dtype,
                                   {made.place.address},
                                   {left},
                                   {right},
                                   isa::Lanes::counted(kind.count),
                                   kind.pipe->overflows_to_infinity});
  return made;
}

Vector combine(Arithmetic operation, Vector a, double b) {
  const VectorKind kind = a.kind;
  if (kind.is_wide()) return wide::combine(operation, a, constant(kind, b));
  const isa::LocalAddress left = released(a);
  Vector made = blank(kind);
  kind.pipe->calculate(isa::BinaryScalar{operation,
                                         kind.dtype,
                                         {made.place.address},
                                         {left},
                                         b,
                                         isa::Lanes::counted(kind.count),
                                         kind.pipe->overflows_to_infinity});
  return made;
}

Vector apply(isa::UnaryFunction function, Vector x) {
  const isa::LocalAddress source = released(x);
  Vector made = blank(x.kind);
  x.kind.pipe->calculate(isa::Unary{function,
                                    x.kind.dtype,
                                    {made.place.address},
                                    {source},
                                    isa::Lanes::counted(x.kind.count),
                                    x.kind.pipe->overflows_to_infinity});
  return made;
}

Bits compare(Relation relation, const Vector& a, const Vector& b) {
  const VectorKind& kind = a.kind;
  if (kind.is_wide()) return wide::compare(relation, a, b);
  if (!is_float(kind.dtype) && relation != Relation::equal) return order_integers(relation, a, b);
  Bits bits{kind, kind.pipe->registers.take(Room::bits)};
  const auto count = round_up(kind.count, isa::repeat_bytes / kind.lane_bytes());
  kind.pipe->calculate(isa::Compare{relation, kind.dtype, bits.place.address, a.place.address,
                                    b.place.address, static_cast<std::uint32_t>(count)});
  return bits;
}

Vector select(const Bits& bits, Vector chosen, Vector other) {
  const VectorKind kind = chosen.kind;
  if (kind.is_wide()) return wide::select(bits, chosen, other);
  if (bits.negated) std::swap(chosen, other);
  const isa::LocalAddress if_set = released(chosen);
  const isa::LocalAddress if_clear = released(other);
  Vector made = blank(kind);
  kind.pipe->calculate(isa::Select{made.place.address, bits.place.address, if_set, if_clear,
                                   kind.lanes(), kind.lane_bytes()});
  return made;
}

Vector every_other(const Vector& vector, int phase) {
  Vector made = blank(vector.kind);
  made.kind.count /= 2;
  const VectorKind& kind = made.kind;
  kind.pipe->barrier();
  for_each_half(made, vector, [&](isa::LocalAddress to, isa::LocalAddress from) {
    kind.pipe->issue(isa::GatherMask{to, from, kind.lanes(), 2, static_cast<std::uint8_t>(phase),
                                     kind.lane_bytes()});
  });
  return made;
}

Vector lane_numbers(VectorKind kind) {
  kind.dtype = DType::int32;
  Vector made = blank(kind);
  kind.pipe->calculate(isa::Iota{made.place.address, kind.lanes()});
  return made;
}

Vector nearest_whole(Vector x) {
  const VectorKind kind = x.kind;
  const isa::LocalAddress source = released(x);
  Vector made = blank(kind);
  const isa::LocalAddress at = made.place.address;
  kind.pipe->calculate(isa::Cast{at, source, kind.lanes(), DType::int32, kind.dtype});
  kind.pipe->calculate(isa::Cast{at, at, kind.lanes(), kind.dtype, DType::int32});
  return made;
}

}  // namespace npusim::kernels
