#include "npu_model/operation.hpp"

#include <fmt/format.h>

#include <string_view>

namespace npusim {

std::string describe(isa::Where where) {
  const std::string_view path = where.file_name();
  return fmt::format("{}:{}", path.substr(path.find_last_of('/') + 1), where.line());
}

std::string describe(const Operation& operation) {
  return fmt::format("{} at {}", isa::describe(operation.instruction), describe(operation.where));
}

std::string describe(const CoreId& core, const isa::BlockInfo& block) {
  return fmt::format("{} core {}, block {}", isa::core_kind_name(core.kind), core.index,
                     block.index);
}

}  // namespace npusim
