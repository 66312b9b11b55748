// How well a model gets the parts of a time right: the blocks, and what each pipe was busy for.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

// By the keys of Measurement::values.
using Parts = std::map<std::string, double>;

inline constexpr std::array<std::string_view, 4> pipe_keys = {"scalar_us", "vector_us", "mte2_us",
                                                              "mte3_us"};

struct PartsTrial {
  const Parts& measured;
  const Parts& predicted;
};

// In percent. Each figure is empty if no row recorded what it needs.
struct PartsScore {
  std::int64_t rows = 0;  // that recorded any part
  std::optional<double> same_blocks;
  std::optional<double> same_busiest_pipe;
  std::array<std::optional<double>, pipe_keys.size()> median_errors;
};

PartsScore score_parts(const std::vector<PartsTrial>& trials);

}  // namespace npusim
