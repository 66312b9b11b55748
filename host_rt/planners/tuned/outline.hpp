// How each of the vendor's kernels would share out and tile a move, in round figures. Their real
// tilings fit tiles to the buffer by search, which takes too long to ask them.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/lib/box.hpp"
#include "kernels/lib/tiled/tile_fitting.hpp"

namespace npusim::tuned {

// What a kernel pays before its first tile.
struct StartUp {
  double turns = 0;  // at L2, of each block: for its code, its arguments and its tiling
  double tiling_words = 0;
  double operations = 0;
};

// The bursts in which tiles are loaded, or stored.
struct Runs {
  double elements = 0;     // that each carries; 0 for a whole tile
  std::int64_t pitch = 0;  // bytes from one to the next; 0 if they follow each other
  double per_move = 1;
  double spread = 1;  // its length over that of the elements, with gaps or repeats
};

struct Outline {
  Route route = Route::ai_cpu;
  StartUp start;
  std::int64_t blocks = 1;
  double share = 0;  // the elements of the busiest block
  double tile = 0;   // elements
  Runs load, store;
  kernels::Method method = kernels::Method::direct;
  double lane_passes = 2.5;  // that Method::lanes takes over what it loads and stores
  double copies = 1;         // vector instructions that reorder a tile
  double first_bytes = 0;    // that each block loads before its first tile
  bool two_buffers = false;
  bool doubtful = false;  // no real chip has been timed on this path, or its tiling is a guess
};

class Outliner {
 public:
  // The box has one element for a burst, and a dense result.
  Outliner(const kernels::Box& elements, const Chip& chip);

  Outline tensor_move() const;
  Outline cast() const;
  Outline slice(std::int64_t input_bytes) const;
  Outline strided_slice() const;
  Outline broadcast_to() const;
  Outline transpose() const;
  Outline as_strided() const;
  // For this one the box is reversed: its source is the view that is written.
  Outline view_copy() const;

 private:
  using Loops = std::span<const kernels::Loop>;

  struct Cut {
    std::int64_t size = 1;
    std::int64_t tile = 1;
  };

  std::int64_t scaled(std::int64_t bytes) const { return kernels::scaled_bytes(rules_, bytes); }
  bool is_ragged(std::int64_t count) const { return count * size_ % isa::block_bytes != 0; }
  Runs stored_rows(double elements, std::int64_t row, std::int64_t per_move) const;
  std::int64_t lane_elements() const;
  bool lanes_hold(std::int64_t item_bytes, std::int64_t also_aligned_bytes = 0) const;
  Outline minding_patches(Outline outline) const;
  Outline dealt(Cut along, Cut across, Outline outline) const;
  Outline sparse_as_strided() const;
  Outline transposed_rows() const;
  Outline transposed_matrices() const;
  Outline small_tiles() const;

  const Chip& chip_;
  std::int64_t cores_;
  kernels::MoveRules rules_;
  std::int64_t buffer_bytes_;
  std::int64_t size_;      // of an element
  std::int64_t block_;     // elements in a block
  std::int64_t elements_;  // of the result
  Loops loops_;
  kernels::Loop last_;    // the result's innermost axis
  std::int64_t row_ = 1;  // its length, if it is dense in the source too
  Loops outer_;           // the axes around the row
};

}  // namespace npusim::tuned
