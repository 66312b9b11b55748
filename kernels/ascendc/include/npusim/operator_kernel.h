// What the build gives the kernel of an operator project: its tiling data, and the types' numbers.
#pragma once

#include "kernel_operator.h"

#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_BF16 27
#define DT_INT4 29
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_FRACTAL_NZ 29

#define TILING_KEY_IS(key) (::npusim::ascendc::is_tiling_key(key))

#define REGISTER_TILING_DEFAULT(Struct) using NpusimTilingData [[maybe_unused]] = Struct
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct) static_assert(sizeof(Struct) > 0)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
  Struct name;                                             \
  ::npusim::ascendc::read_tiling(&name, (std::uint64_t)(address), sizeof(name))
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(NpusimTilingData, name, address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address)                                \
  decltype(Struct::member) name;                                                             \
  ::npusim::ascendc::read_tiling(&name, (std::uint64_t)(address) + offsetof(Struct, member), \
                                 sizeof(name))

namespace npusim::ascendc {

template <auto Kernel, std::size_t... Operand>
NPUSIM_INLINE void call_with(std::index_sequence<Operand...> /*operands*/, GM_ADDR const* operands,
                             GM_ADDR workspace, GM_ADDR tiling) {
  Kernel(operands[Operand]..., workspace, tiling);
}

template <class... Parameters>
constexpr std::size_t arity_of(void (* /*kernel*/)(Parameters...)) {
  return sizeof...(Parameters);
}

template <auto Kernel, std::size_t Operands>
void call_operator(GM_ADDR const* operands, GM_ADDR workspace, GM_ADDR tiling) {
  static_assert(arity_of(Kernel) == Operands + 2,
                "an operator's kernel takes its inputs, its outputs, a workspace and the tiling");
  call_with<Kernel>(std::make_index_sequence<Operands>(), operands, workspace, tiling);
}

}  // namespace npusim::ascendc
