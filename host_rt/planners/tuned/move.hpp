// One launch of a tuned plan, and the ways in which a kernel of the vendor's can do it.
#pragma once

#include <cstdint>
#include <vector>

#include "host_rt/planners/planner.hpp"
#include "kernels/lib/box.hpp"

namespace npusim::tuned {

using kernels::Box;
using kernels::Loop;

inline constexpr std::int64_t widest_element_bytes = 8;

// Everything counts bytes, so that a way is free to choose its elements.
struct Move {
  Box box{0};                   // merged; its burst is the row that is dense on both sides
  std::int64_t src_offset = 0;  // from the start of the storage that it reads
  std::int64_t src_bytes = 0;   // of that storage
  std::int64_t dst_offset = 0;  // from where the step writes
  std::int64_t alignment = widest_element_bytes;  // of that storage's start, and of that place
  bool src_in_l2 = false;
};

enum class Mover : std::uint8_t {
  tensor_move,
  slice,
  strided_slice,
  transpose,
  broadcast_to,
  as_strided,
  view_copy,
};

struct Way {
  Mover mover = Mover::tensor_move;
  std::int64_t element_bytes = 1;
  double ns = 0;  // an estimate, which only ranks
};

// Never empty. `dtype` is what the bytes are, and its size is tried first.
std::vector<Way> ways_of(const Move& move, DType dtype, const Chip& chip);

struct PlacedStep {
  Step step;
  std::int64_t base_bytes = 0;  // where it starts to read
};

PlacedStep step_of(const Move& move, const Way& way, DType dtype, const Chip& chip);

}  // namespace npusim::tuned
