#include "base/dtype.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

struct Spelling {
  DType dtype;
  std::array<std::string_view, 5> names;  // PyTorch's first
};

using enum DType;
constexpr auto spellings = std::to_array<Spelling>({
    {boolean, {"bool", "boolean"}},
    {int8, {"int8", "i8", "char", "signed char"}},
    {uint8, {"uint8", "u8", "byte", "unsigned char"}},
    {int16, {"int16", "i16", "short", "short int"}},
    {uint16, {"uint16", "u16", "short unsigned int", "unsigned short"}},
    {int32, {"int32", "i32", "int"}},
    {uint32, {"uint32", "u32", "unsigned int"}},
    {int64, {"int64", "i64", "long", "long int", "long long"}},
    {uint64, {"uint64", "u64", "long unsigned int", "unsigned long", "unsigned long long"}},
    {float16, {"float16", "fp16", "f16", "half"}},
    {bfloat16, {"bfloat16", "bf16"}},
    {float32, {"float32", "fp32", "f32", "float"}},
    {float64, {"float64", "fp64", "f64", "double"}},
    {complex32, {"complex32", "chalf", "complex<c10::half>"}},
    {complex64, {"complex64", "cfloat", "complex<float>"}},
    {complex128, {"complex128", "cdouble", "complex<double>"}},
    {float8_e4m3fn, {"float8_e4m3fn", "fp8_e4m3fn", "fp8_e4m3"}},
    {float8_e5m2, {"float8_e5m2", "fp8_e5m2"}},
    {float8_e4m3fnuz, {"float8_e4m3fnuz"}},
    {float8_e5m2fnuz, {"float8_e5m2fnuz"}},
    {float8_e5m3fnu, {"float8_e5m3fnu"}},
    {float8_e8m0fnu, {"float8_e8m0fnu", "float8_e8m0"}},
    {hifloat8, {"hifloat8"}},
    {float4_e2m1fn_x2, {"float4_e2m1fn_x2"}},
    {bits1x8, {"bits1x8"}},
    {bits2x4, {"bits2x4"}},
    {bits4x2, {"bits4x2"}},
    {bits8, {"bits8"}},
    {bits16, {"bits16"}},
    {qint8, {"qint8"}},
    {quint8, {"quint8"}},
    {quint4x2, {"quint4x2"}},
    {quint2x4, {"quint2x4"}},
    {qint32, {"qint32"}},
    {bcomplex32, {"bcomplex32", "complex<c10::bfloat16>"}},
    {int1, {"int1", "dummy_int1_7_t<1>"}},
    {int2, {"int2", "dummy_int1_7_t<2>"}},
    {int3, {"int3", "dummy_int1_7_t<3>"}},
    {int4, {"int4", "dummy_int1_7_t<4>"}},
    {int5, {"int5", "dummy_int1_7_t<5>"}},
    {int6, {"int6", "dummy_int1_7_t<6>"}},
    {int7, {"int7", "dummy_int1_7_t<7>"}},
    {uint1, {"uint1", "dummy_uint1_7_t<1>", "bit"}},
    {uint2, {"uint2", "dummy_uint1_7_t<2>"}},
    {uint3, {"uint3", "dummy_uint1_7_t<3>"}},
    {uint4, {"uint4", "dummy_uint1_7_t<4>"}},
    {uint5, {"uint5", "dummy_uint1_7_t<5>"}},
    {uint6, {"uint6", "dummy_uint1_7_t<6>"}},
    {uint7, {"uint7", "dummy_uint1_7_t<7>"}},
    {string, {"string"}},
});

std::string_view without_prefix(std::string_view name) {
  for (const std::string_view prefix : {"torch.", "np.", "numpy.", "c10::", "dt_", "acl_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

}  // namespace

std::string_view dtype_name(DType dtype) {
  const auto* found = std::ranges::find(spellings, dtype, &Spelling::dtype);
  return found == spellings.end() ? "undefined" : found->names[0];
}

std::optional<DType> find_dtype(std::string_view name) {
  const std::string lower = to_lower(trim(name));
  const std::string_view bare = without_prefix(lower);
  if (bare.empty()) return std::nullopt;
  for (const auto& [dtype, names] : spellings) {
    if (std::ranges::find(names, bare) == names.end()) continue;
    const bool vendors = lower.starts_with("dt_") || lower.starts_with("acl_");
    return vendors && is_sub_byte_integer(dtype) ? std::nullopt : std::optional(dtype);
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view name) {
  if (const std::optional<DType> dtype = find_dtype(name)) return *dtype;
  const std::string lower = to_lower(trim(name));
  const std::string_view bare = without_prefix(lower);
  if (find_dtype(bare)) fail("dtype '{}' packs several elements in a byte; give it as uint8", name);
  std::vector<std::string> known;
  known.reserve(spellings.size());
  for (const Spelling& spelling : spellings) known.emplace_back(spelling.names[0]);
  // Such as fp8, which leaves open how its bits are shared out.
  const std::string family =
      bare.starts_with("fp") ? fmt::format("float{}_", bare.substr(2)) : fmt::format("{}_", bare);
  const auto member = std::ranges::find_if(known, [&](auto& it) { return it.starts_with(family); });
  fail("unknown dtype '{}'{}", name, suggestion(member != known.end() ? *member : bare, known));
}

std::span<const DType> all_dtypes() {
  static constexpr auto dtypes = [] {
    std::array<DType, spellings.size()> list{};
    std::ranges::transform(spellings, list.begin(), &Spelling::dtype);
    return list;
  }();
  return dtypes;
}

}  // namespace npusim
