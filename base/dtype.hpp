// Element types. Values below 128 are the vendor's aclDataType codes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace npusim {

enum class DType : std::uint8_t {
  float32 = 0,
  float16 = 1,
  int8 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 6,
  uint16 = 7,
  uint32 = 8,
  int64 = 9,
  uint64 = 10,
  float64 = 11,
  boolean = 12,
  string = 13,
  complex64 = 16,
  complex128 = 17,
  bfloat16 = 27,
  complex32 = 33,
  hifloat8 = 34,
  float8_e5m2 = 35,
  float8_e4m3fn = 36,

  // PyTorch's other types, which only move. One narrower than a byte still takes a whole one.
  float8_e4m3fnuz = 128,
  float8_e5m2fnuz,
  float8_e5m3fnu,
  float8_e8m0fnu,
  float4_e2m1fn_x2,
  bits1x8,
  bits2x4,
  bits4x2,
  bits8,
  bits16,
  qint8,
  quint8,
  quint4x2,
  quint2x4,
  qint32,
  bcomplex32,
  int1,
  int2,
  int3,
  int4,
  int5,
  int6,
  int7,
  uint1,
  uint2,
  uint3,
  uint4,
  uint5,
  uint6,
  uint7,
};

// The chip takes such a type for the unsigned integers of its size.
constexpr bool is_opaque(DType dtype) { return dtype >= DType::float8_e4m3fnuz; }
// The vendor's types of these names are packed, and PyTorch's are not.
constexpr bool is_sub_byte_integer(DType dtype) { return dtype >= DType::int1; }

// 0 for strings, which have no element size.
constexpr std::int64_t element_bytes(DType dtype) {
  using enum DType;
  switch (dtype) {
    case string: return 0;
    case float16:
    case bfloat16:
    case int16:
    case uint16:
    case bits16: return 2;
    case float32:
    case int32:
    case uint32:
    case qint32:
    case bcomplex32:
    case complex32: return 4;
    case int64:
    case uint64:
    case float64:
    case complex64: return 8;
    case complex128: return 16;
    default: return 1;
  }
}

constexpr bool is_float(DType dtype) {
  using enum DType;
  return dtype == float16 || dtype == bfloat16 || dtype == float32 || dtype == float64;
}

// Bool, the integers and the 16-, 32- and 64-bit floats: the types that Cast converts between.
constexpr bool is_castable(DType dtype) { return dtype <= DType::boolean || is_float(dtype); }

// PyTorch's name.
std::string_view dtype_name(DType dtype);

// Takes PyTorch's, the vendor's and C++ names in any letter case; throws for anything else.
DType parse_dtype(std::string_view name);
std::optional<DType> find_dtype(std::string_view name);

std::span<const DType> all_dtypes();

}  // namespace npusim
