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
    {string, {"string"}},
});

}  // namespace

std::string_view dtype_name(DType dtype) {
  const auto* found = std::ranges::find(spellings, dtype, &Spelling::dtype);
  return found == spellings.end() ? "undefined" : found->names[0];
}

DType parse_dtype(std::string_view name) {
  const std::string lower = to_lower(trim(name));
  std::string_view bare = lower;
  for (const std::string_view prefix : {"torch.", "np.", "numpy.", "c10::", "dt_", "acl_"}) {
    if (bare.starts_with(prefix)) bare.remove_prefix(prefix.size());
  }
  for (const auto& [dtype, names] : spellings) {
    if (!bare.empty() && std::ranges::find(names, bare) != names.end()) return dtype;
  }
  std::vector<std::string> known;
  known.reserve(spellings.size());
  for (const Spelling& spelling : spellings) known.emplace_back(spelling.names[0]);
  fail("unknown dtype '{}'{}", name, suggestion(bare, known));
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
