// Whether a kernel reads its tiling as it runs, or has it compiled in, as a graph's kernels do.
#pragma once

#include <cstdint>
#include <string_view>

namespace npusim {

enum class LaunchMode : std::uint8_t { eager, graph };

constexpr std::string_view name_of(LaunchMode value) {
  switch (value) {
    case LaunchMode::eager: return "eager";
    case LaunchMode::graph: return "graph";
  }
  return "";
}

}  // namespace npusim
