// Any instruction, as a value.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "npu_model/isa/control_instructions.hpp"
#include "npu_model/isa/cube_instructions.hpp"
#include "npu_model/isa/move_instructions.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim::isa {

template <class... Units>
struct Joined;
template <class... Kinds>
struct Joined<std::variant<Kinds...>> {
  using Variant = std::variant<Kinds...>;
};
template <class... First, class... Second, class... Rest>
struct Joined<std::variant<First...>, std::variant<Second...>, Rest...>
    : Joined<std::variant<First..., Second...>, Rest...> {};

using Instruction = Joined<ScalarInstruction, SyncInstruction, MoveInstruction, VectorInstruction,
                           CubeInstruction>::Variant;

// `Kinds` are instructions, or all those of a unit, such as MoveInstruction.
template <class Kind, class... Kinds>
concept OneOf = (std::is_convertible_v<Kind, Kinds> || ...);

template <class... Kinds, class... All>
constexpr bool is_one_of(const std::variant<All...>& instruction) {
  return ((OneOf<All, Kinds...> && std::holds_alternative<All>(instruction)) || ...);
}

// As std::visit, for one of these units. The visitor must take all their instructions.
template <class Unit, class... Units>
auto visit_unit(const Instruction& instruction, const auto& visitor) {
  using Result = std::invoke_result_t<decltype(visitor), std::variant_alternative_t<0, Unit>>;
  return std::visit(
      [&]<class Kind>(const Kind& kind) -> Result {
        if constexpr (OneOf<Kind, Unit, Units...>) {
          return visitor(kind);
        } else {
          throw std::bad_variant_access();
        }
      },
      instruction);
}

Pipe pipe_of(const Instruction& instruction);
std::string_view name_of(const Instruction& instruction);

// Its name and main operands, for reports and traces.
std::string describe(const Instruction& instruction);

}  // namespace npusim::isa
