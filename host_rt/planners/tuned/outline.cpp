// It follows the kernels' own rules, and a test holds the block counts to those of their tilings.
#include "host_rt/planners/tuned/outline.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "kernels/lib/flat_plan.hpp"
#include "kernels/vendor/as_strided/modes.hpp"
#include "kernels/vendor/slice/slice_kernel.hpp"
#include "kernels/vendor/transpose/scenarios.hpp"

namespace npusim::tuned {
namespace {

using isa::block_bytes;
using kernels::lane_count;
using kernels::Loop;
using kernels::matrix_tile_rows;
using kernels::Method;

constexpr StartUp tensor_move_start{.turns = 3};
constexpr StartUp slice_start{.turns = 3, .operations = 120};
constexpr StartUp strided_slice_start{.turns = 3.5, .tiling_words = 24, .operations = 900};
constexpr StartUp broadcast_start{.turns = 4};
constexpr StartUp transpose_start{.turns = 5.5, .tiling_words = 40, .operations = 500};
constexpr StartUp thin_matrices_start{.turns = 4.5, .tiling_words = 40, .operations = 500};
constexpr StartUp small_tiles_start{.turns = 7.5, .tiling_words = 170, .operations = 1200};
constexpr StartUp as_strided_start{.turns = 5, .tiling_words = 88};
constexpr StartUp view_copy_start{.turns = 4, .tiling_words = 40, .operations = 500};

// All 16 lanes are transposed, even for a tile that fills one.
constexpr double one_lane_passes = 24;

double real(std::int64_t value) { return static_cast<double>(value); }

// For a tile that gives each lane one of so many items.
double passes_for(std::int64_t items) {
  return std::min(Outline{}.lane_passes * std::max(real(lane_count) / real(items), 1.0),
                  one_lane_passes);
}

std::int64_t share_of(std::int64_t size, std::int64_t blocks, std::int64_t granule = 1) {
  return std::min(size, round_up(ceil_div(size, std::max<std::int64_t>(blocks, 1)), granule));
}

double mean_piece(std::int64_t size, std::int64_t most) {
  return real(size) / real(ceil_div(size, std::max<std::int64_t>(most, 1)));
}

std::int64_t fitting(std::int64_t room, std::int64_t bytes, std::int64_t most) {
  return std::clamp<std::int64_t>(room / round_up(bytes, block_bytes), 1, most);
}

// Runs along the first of these axes, which share a move only if they lie whole blocks apart.
Runs runs_along(std::span<const Loop> axes, double elements, std::int64_t bytes,
                double spread = 1) {
  if (axes.empty()) return {.elements = elements, .spread = spread};
  const bool batched = axes[0].src % block_bytes == 0 && axes[0].src >= bytes;
  return {elements, axes[0].src, batched ? real(axes[0].count) : 1, spread};
}

}  // namespace

Outliner::Outliner(const kernels::Box& elements, const Chip& chip)
    : chip_(chip),
      cores_(chip.vector_cores),
      rules_(kernels::move_rules(chip, elements.bytes, {})),
      buffer_bytes_(kernels::buffer_bytes(rules_)),
      size_(elements.bytes),
      block_(block_bytes / size_),
      elements_(elements.bursts()),
      loops_(elements.loops()),
      last_(loops_.empty() ? Loop{1, size_, size_} : loops_[0]),
      row_(last_.src == size_ ? last_.count : 1),
      outer_(loops_.subspan(row_ > 1 ? 1 : 0)) {}

Runs Outliner::stored_rows(double elements, std::int64_t row, std::int64_t per_move) const {
  return {elements, row * size_, is_ragged(row) ? 1 : real(per_move)};
}

std::int64_t Outliner::lane_elements() const {
  return scaled(kernels::lane_bytes) / std::max<std::int64_t>(size_, 2);
}

// Each lane takes enough items to fill whole blocks.
bool Outliner::lanes_hold(std::int64_t item_bytes, std::int64_t also_aligned_bytes) const {
  const std::int64_t items = block_bytes / std::gcd(item_bytes | also_aligned_bytes, block_bytes);
  return item_bytes <= lane_elements() * size_ / items;
}

// Without unaligned moves, runs under a block are patched in, and one core must do them all.
Outline Outliner::minding_patches(Outline outline) const {
  const double run = outline.store.elements > 0 ? outline.store.elements : outline.share;
  if (!chip_.dma_unaligned && run * real(size_) < block_bytes) {
    outline.blocks = 1;
    outline.share = real(elements_);
  }
  return outline;
}

Outline Outliner::tensor_move() const {
  if (elements_ * size_ <= chip_.link_small_copy_bytes) return {.route = Route::dma};
  const std::int64_t share = share_of(elements_, cores_, block_);
  return {Route::cores, tensor_move_start, ceil_div(elements_, share), real(share),
          real(scaled(92 * kib) / size_)};
}

Outline Outliner::cast() const {
  const std::int64_t share = kernels::elementwise_share(elements_, size_, cores_);
  return {Route::cores, tensor_move_start, ceil_div(elements_, share),
          real(std::min(share, elements_)), real(buffer_bytes_ / 4 / size_)};
}

// Only the first axis is split, and a small aligned result gets a quarter of the cores.
Outline Outliner::slice(std::int64_t input_bytes) const {
  const Loop first = outer_.empty() ? last_ : outer_.back();
  const std::int64_t rows = elements_ / row_;
  const std::int64_t short_row = kernels::longest_short_row(size_);
  const bool ragged = is_ragged(row_) && !outer_.empty();
  const bool aligned = !ragged && std::ranges::all_of(outer_, [](const Loop& loop) {
    return loop.src % block_bytes == 0;
  });
  const bool whole_rows = ragged && outer_.size() == 1 && rows * first.src == input_bytes &&
                          rows >= lane_count && first.src <= short_row * size_;
  std::int64_t cores = whole_rows ? std::min(ceil_div(rows, 256), cores_) : cores_;
  if (aligned && elements_ < 1 << 20) cores /= 4;
  if (elements_ < 2048 && elements_ / first.count < block_) cores = 1;
  const std::int64_t taken = share_of(first.count, cores, outer_.empty() ? block_ : 1);
  const std::int64_t share = elements_ / first.count * taken;
  Outline outline{Route::cores, slice_start, ceil_div(first.count, taken), real(share)};
  outline.load = runs_along(outer_, real(row_), row_ * size_);
  outline.two_buffers = aligned;
  std::int64_t room = buffer_bytes_ / (aligned ? 2 : 1);
  std::int64_t held_bytes = row_ * size_;
  if (ragged && share >= lane_count * row_ && row_ <= short_row) {
    outline.method = Method::lanes;
    room /= 4;
    if (whole_rows) outline.load = {.spread = real(first.src) / real(row_ * size_)};
    if (whole_rows) held_bytes = first.src;
  } else if (ragged) {
    outline.store = stored_rows(real(row_), row_, 1);
  }
  outline.tile = real(std::min(fitting(room, held_bytes, rows) * row_, room / size_));
  return minding_patches(outline);
}

// Every core is launched.
Outline Outliner::strided_slice() const {
  const std::int64_t rows = elements_ / last_.count;
  const std::int64_t piece = share_of(last_.count, cores_ / rows, 4 * block_);
  Outline outline{Route::cores, strided_slice_start, cores_, real(share_of(rows, cores_) * piece)};
  const bool direct = row_ >= block_;
  const std::int64_t held = std::min(last_.src, block_bytes);
  const std::int64_t room = buffer_bytes_ / (direct ? 1 : size_ == 1 ? 4 : 2);
  const std::int64_t run = std::min(piece, room / held);
  outline.tile = real(run * fitting(room, run * held, rows));
  outline.method = direct ? Method::direct : Method::lanes;
  outline.doubtful = true;
  outline.load = last_.src > block_bytes ? runs_along(loops_, 1, size_)
                                         : runs_along(loops_.subspan(1), real(run), run * held,
                                                      real(held) / real(size_));
  if (last_.count >= block_ || !lanes_hold(round_up(run * held, block_bytes), run * size_)) {
    outline.store = stored_rows(real(run), last_.count, rows);
  }
  return outline;
}

// The axes are split from the outermost in, until the cores run out.
Outline Outliner::broadcast_to() const {
  Outline outline{Route::cores, broadcast_start, 1, 1};
  std::int64_t cores = elements_ * size_ > 64 * cores_ ? cores_ : 1;
  std::int64_t piece = 1;
  for (std::size_t k = loops_.size(); k-- > 0;) {
    piece = share_of(loops_[k].count, cores, k > 0 ? 1 : loops_.size() > 1 ? 128 : 4 * kib / size_);
    cores /= loops_[k].count;
    outline.blocks *= ceil_div(loops_[k].count, piece);
    outline.share *= real(piece);
    if (loops_[k].src == 0) outline.load.spread /= real(piece);
  }
  const bool ragged = is_ragged(last_.count);
  outline.tile = real(buffer_bytes_ / size_);
  if (ragged && last_.count < 4 * block_ && loops_.size() > 1) {
    outline.method = Method::lanes;
    outline.copies = real(last_.count);
    outline.tile /= size_ == 1 ? 4 : 2;
    // The lanes share out the innermost axis that is long enough.
    const bool is_short = loops_.size() > 2 && loops_[1].count < lane_count * block_;
    if (is_short && !lanes_hold(loops_[2].dst, loops_[2].src)) {
      outline.lane_passes = one_lane_passes;
      outline.tile = real(lane_elements());
    }
  } else {
    outline.method = last_.src == 0 ? Method::fill : ragged ? Method::direct : Method::blocks;
    if (outline.method == Method::direct) outline.load = {.elements = real(piece)};
    if (outline.method != Method::blocks)
      outline.store = stored_rows(real(piece), last_.count, 256);
  }
  return outline;
}

// Tiles are not shrunk to fill the cores, and only the direction with more of them is split.
Outline Outliner::dealt(Cut along, Cut across, Outline outline) const {
  for (Cut* cut : {&along, &across}) cut->tile = std::clamp<std::int64_t>(cut->tile, 1, cut->size);
  outline.tile = mean_piece(along.size, along.tile) * real(across.tile);
  if (ceil_div(across.size, across.tile) > ceil_div(along.size, along.tile))
    std::swap(along, across);
  // What the buffer reorders is loaded only once, however often the tile repeats it.
  const bool repeats_run = loops_.size() == 2 && loops_[1].src == 0 && outline.load.pitch == 0;
  if (repeats_run && outline.method != Method::direct) {
    outline.load = {.spread = outline.load.spread * outline.load.elements / outline.tile};
  }
  const std::int64_t share = share_of(along.size, cores_, along.tile);
  outline.route = Route::cores;
  outline.start = as_strided_start;
  outline.doubtful = outline.method != Method::direct;
  outline.blocks = ceil_div(along.size, share);
  outline.share = real(share * across.size);
  return minding_patches(outline);
}

Outline Outliner::as_strided() const {
  const std::int64_t count = last_.count;
  const std::int64_t step = last_.src / size_;
  const std::int64_t rows = elements_ / count;
  const std::int64_t lane = lane_elements();
  const std::int64_t fit = step > 0 ? round_down(ceil_div(lane, step), block_) : 1;
  const std::int64_t enough = 4 * block_;
  if (count >= enough && (step == 1 || fit >= enough)) {
    const std::int64_t piece = std::min(count, step == 1 ? lane : fit);
    const double run = mean_piece(count, piece);
    const std::int64_t tile_rows =
        step == 1 ? fitting(scaled(kernels::as_strided_room_bytes), piece * size_, rows)
                  : lane_count;
    Outline outline{.load = runs_along(loops_.subspan(1), run, piece * last_.src, real(step)),
                    .method = step == 1 ? Method::direct : Method::lanes,
                    .lane_passes = passes_for(rows)};
    if (step > 1 || piece < count || is_ragged(count)) {
      outline.store = stored_rows(run, count, tile_rows);
    }
    return dealt({count, piece}, {rows, tile_rows}, outline);
  }
  if (loops_.size() > 2 && step > 0 && loops_[1].src > 0) {
    const std::int64_t plane = count * loops_[1].count;
    const std::int64_t span =
        (count - 1) * step + (loops_[1].count - 1) * loops_[1].src / size_ + 1;
    if (plane >= enough && plane <= lane && span <= lane) {
      return dealt({plane, plane}, {elements_ / plane, lane_count},
                   {.load = runs_along(loops_.subspan(2), real(plane), span * size_,
                                       real(span) / real(plane)),
                    .store = stored_rows(real(plane), plane, lane_count),
                    .method = Method::lanes,
                    .lane_passes = passes_for(elements_ / plane),
                    .copies = real(std::min(count, loops_[1].count))});
    }
  }
  if (fit < enough) return sparse_as_strided();
  const std::int64_t span = (count - 1) * step + 1;
  return dealt(
      {count, count}, {rows, lane / round_up(span, block_)},
      {.load = runs_along(loops_.subspan(1), real(count), span * size_, real(span) / real(count)),
       .method =
           chip_.vector_has_gather && (size_ == 2 || size_ == 4) ? Method::gather : Method::lanes,
       .lane_passes = one_lane_passes,
       .copies = real(step > 1 ? count : 1)});
}

// The modes for a last axis that repeats, runs backwards or takes long steps.
Outline Outliner::sparse_as_strided() const {
  const std::int64_t lane = lane_elements();
  const std::int64_t blocks = std::max<std::int64_t>(round_down(lane / block_, block_), 2);
  std::int64_t span = size_;
  for (const Loop& loop : loops_) span += (loop.count - 1) * std::abs(loop.src);
  if (span + block_bytes <= scaled(kernels::as_strided_room_bytes) - lane * size_) {
    return dealt({elements_, lane}, {},
                 {.load = {.spread = 0}, .method = Method::scalar, .first_bytes = real(span)});
  }
  const std::int64_t rows = elements_ / last_.count;
  if (last_.src == 0 && loops_.size() > 2) {
    const bool fills = last_.count >= 4 * block_;
    const std::int64_t piece = std::min(last_.count, lane);
    const std::int64_t room =
        fills ? scaled(kernels::as_strided_room_bytes) / (size_ == 1 ? 3 : 1) : lane * size_;
    Outline outline{.load = runs_along(loops_.subspan(1), real(piece), size_, 1 / real(piece)),
                    .method = fills ? Method::fill : Method::lanes,
                    .lane_passes = one_lane_passes,
                    .copies = real(piece)};
    if (fills) outline.store = stored_rows(real(piece), last_.count, blocks);
    return dealt({last_.count, piece}, {rows, fitting(room, piece * size_, blocks)}, outline);
  }
  const Loop& first = loops_.back();
  const std::int64_t step = first.src / size_;
  if (step >= 1 && step < blocks && loops_.size() > 1) {
    const Cut rest{elements_ / first.count, lane_count * block_};
    const std::int64_t piece = ceil_div(blocks, step);
    // Each lane takes a block's worth of rows, so the lanes meet in the banks. Idle ones cost too.
    const double passes =
        real(std::min(block_, lane_count)) / 2 * real(rest.tile) / mean_piece(rest.size, rest.tile);
    return dealt(rest, {first.count, piece},
                 {.load = {mean_piece(first.count, piece), last_.src, 1, real(step)},
                  .store = stored_rows(mean_piece(rest.size, rest.tile), rest.size, 1),
                  .method = Method::lanes,
                  .lane_passes = passes,
                  .copies = real(block_)});
  }
  Outline outline{.load = runs_along(loops_, 1, size_), .method = Method::lanes};
  if (last_.count >= blocks) {
    outline.lane_passes = passes_for(rows);
    outline.store = stored_rows(mean_piece(last_.count, blocks), last_.count, lane_count);
    const double across = runs_along(loops_.subspan(1), 1, size_).per_move;
    outline.load.per_move = std::max(outline.load.per_move, std::min(across, real(lane_count)));
    // Rows that all repeat the first share its loads.
    if (loops_.size() == 2 && loops_[1].src == 0) {
      outline.load.elements = real(std::min(rows, lane_count));
      outline.load.spread = 1 / outline.load.elements;
    }
    const double piece = mean_piece(last_.count, blocks);
    if (last_.src == 0) outline.load = runs_along(loops_.subspan(1), piece, size_, 1 / piece);
    return dealt({last_.count, blocks}, {rows, lane_count}, outline);
  }
  outline.lane_passes = one_lane_passes;
  return dealt({elements_, blocks}, {}, outline);
}

// Every core is launched.
Outline Outliner::transpose() const { return row_ > 1 ? transposed_rows() : transposed_matrices(); }

Outline Outliner::transposed_rows() const {
  const std::int64_t bytes = row_ * size_;
  const std::int64_t rows = elements_ / row_;
  const bool ragged = is_ragged(row_);
  // A slab is the rows along the second-last axis of either side, if each core gets one.
  std::int64_t slab_rows = 0;
  for (const Loop& axis : {outer_[0], std::ranges::min(outer_, {}, &Loop::src)}) {
    if (!ragged && rows / axis.count >= cores_) slab_rows = std::max(slab_rows, axis.count);
  }
  const bool has_slabs = slab_rows > 0;
  if (bytes < (ragged      ? kernels::least_long_ragged_row_bytes(size_)
               : has_slabs ? kernels::least_long_row_bytes
                           : 513))
    return small_tiles();
  Outline outline{Route::cores, transpose_start, cores_, real(share_of(rows, cores_) * row_)};
  const std::int64_t room =
      !ragged && !has_slabs && bytes < 4 * kib ? 4 * kib : scaled(kernels::transpose_room_bytes);
  const std::int64_t batch = fitting(room, bytes, has_slabs ? slab_rows : rows);
  // The ragged rows that fill no batch go singly.
  const std::int64_t singly = ragged ? (share_of(rows, cores_) - 1) % batch + 1 : 0;
  outline.tile =
      outline.share / (outline.share / real(std::min(batch * row_, room / size_)) + real(singly));
  outline.load = runs_along(outer_, real(row_), bytes);
  if (ragged) outline.store = stored_rows(real(row_), row_, 1);
  return outline;
}

Outline Outliner::transposed_matrices() const {
  const auto dense = std::ranges::min_element(loops_, {}, &Loop::src);
  const std::int64_t all_rows = dense->dst / size_;
  const std::int64_t batch = elements_ / all_rows / dense->count;
  std::int64_t rows = all_rows;
  std::int64_t columns = dense->count;
  const bool swaps_two = dense == loops_.begin() + 1 && loops_.size() <= 3;
  const bool is_aligned = loops_.size() == 2 && !is_ragged(rows) && !is_ragged(columns);
  const bool is_planes = size_ == 2 && dense == loops_.begin() + 1 && rows <= matrix_tile_rows &&
                         last_.src == columns * size_ && !is_ragged(rows) && !is_ragged(columns);
  const auto [shorter, longer] = std::minmax({rows, columns});
  const bool thin = (shorter < 4 * block_ && longer >= 16 * block_) ||
                    (shorter < 3 * block_ && swaps_two && !lanes_hold(rows * columns * size_));
  const bool in_squares =
      size_ == 8 ? columns >= 16 && rows >= 16 * cores_
                 : is_aligned || is_planes || (size_ > 1 && !thin && shorter >= 3 * block_);
  if (!in_squares && (size_ == 1 || size_ == 8 || !(thin || swaps_two))) return small_tiles();

  // The batch is split first, and each item's cores share its longer side.
  const std::int64_t items = size_ == 8 ? batch : share_of(batch, cores_);
  std::int64_t& split = size_ == 8 || rows >= columns ? rows : columns;
  const std::int64_t tile_columns = is_aligned ? kernels::aligned_tile_columns(size_) : 512 / size_;
  if (size_ < 8 && is_aligned) {
    const std::int64_t tiles = ceil_div(rows, matrix_tile_rows) * ceil_div(columns, tile_columns);
    columns = std::min(columns, tile_columns);
    rows = std::min(rows, matrix_tile_rows) * ceil_div(tiles, cores_);
  } else if (in_squares || thin) {
    split = share_of(split, size_ == 8 ? cores_ : cores_ / batch, block_);
  }
  Outline outline{Route::cores, transpose_start, cores_, real(rows * columns * items)};
  double height = mean_piece(rows, matrix_tile_rows);
  double width = mean_piece(columns, tile_columns);
  outline.method = in_squares && size_ < 8 ? Method::transpose : Method::lanes;
  outline.tile = height * width;
  if (!in_squares) {
    outline.tile = std::min(real(scaled(kernels::transpose_room_bytes / 2) / size_),
                            thin ? real(rows * columns) : outline.share);
    outline.copies = real(shorter);
    if (swaps_two) outline.start = thin_matrices_start;
    width = std::min(real(columns), outline.tile / (all_rows > dense->count ? 1 : real(rows)));
    height = outline.tile / width;
  }
  const bool tall = all_rows >= dense->count;
  if (is_planes && !is_aligned) {
    outline.tile = std::min(outline.share, real(scaled(kernels::transpose_room_bytes / 2) / size_));
    return outline;
  }
  // Only rows that are one axis, and follow each other in the source, are loaded as one run.
  const bool rows_follow = dense == loops_.begin() + 1 && last_.src == dense->count * size_;
  if (in_squares || !rows_follow || (thin && !tall)) {
    outline.load = runs_along(loops_, width, size_);
  }
  if (in_squares || (thin && tall)) outline.store = stored_rows(height, all_rows, columns);
  return outline;
}

// Square tiles, whose sides take up to three axes each. Each run is a move of its own.
Outline Outliner::small_tiles() const {
  const std::int64_t bytes = row_ * size_;
  const bool ragged = is_ragged(row_);
  const std::int64_t room = scaled(kernels::small_tile_bytes(!ragged, size_));
  const auto side = std::max<std::int64_t>(std::llround(std::sqrt(real(room / bytes)) - 2), 1);
  std::array<std::int64_t, 2> lengths{1, 1};  // in the source, and in the result
  std::uint64_t claimed = 0;
  const auto claim = [&](std::size_t k) {
    const auto next =
        std::ranges::find(outer_, lengths[k] * bytes, k == 0 ? &Loop::src : &Loop::dst);
    const std::uint64_t bit = std::uint64_t{1} << (next - outer_.begin());
    if (lengths[k] >= side || next == outer_.end() || (claimed & bit) != 0) return false;
    claimed |= bit;
    lengths[k] *= next->count;
    return true;
  };
  while ((lengths[0] <= lengths[1] && claim(0)) || claim(1) || claim(0)) {
  }
  // Only whole tiles are dealt out, and the last along each side takes the remainder too.
  std::int64_t shares = elements_ / row_ / lengths[0] / lengths[1];
  for (const std::int64_t length : lengths) shares *= std::max<std::int64_t>(length / side, 1);
  // Runs shorter than a block may have to be patched, by one core.
  if (!chip_.dma_unaligned && std::min(lengths[1], side) * bytes < block_bytes) shares = 1;
  const double read = mean_piece(lengths[0], side);
  const double written = mean_piece(lengths[1], side);
  return {.route = Route::cores,
          .start = small_tiles_start,
          .blocks = cores_,
          .share = real(elements_) / real(shares) * real(ceil_div(shares, cores_)),
          .tile = read * written * real(row_),
          .load = {read * real(row_), lengths[0] * bytes},
          .store = {written * real(row_), lengths[1] * bytes},
          .method = ragged ? Method::lanes : Method::blocks,
          .lane_passes = one_lane_passes,
          .copies = std::min(read, written)};
}

// On the cores it takes one break between rows, or up to three around rows of 32 elements.
Outline Outliner::view_copy() const {
  const std::int64_t bytes = row_ * size_;
  const bool moves_last_axis =
      std::ranges::any_of(outer_, [&](const Loop& loop) { return loop.src < bytes; });
  if (moves_last_axis || outer_.size() > (row_ >= 32 ? 3U : 1U)) return {};
  const Loop along = outer_.empty() ? Loop{} : outer_[0];
  const std::int64_t rows = elements_ / row_;
  const std::int64_t even_rows = share_of(along.count, cores_ / (rows / along.count));
  Outline outline{Route::cores, view_copy_start};
  std::int64_t piece = row_;
  std::int64_t tile_rows = 1;
  if (outer_.size() == 1 && bytes < block_bytes && along.src <= 4 * block_bytes) {
    tile_rows = std::min(round_down(std::min(std::max<std::int64_t>(even_rows, 256),
                                             buffer_bytes_ / (bytes + along.src)),
                                    block_bytes),
                         rows);
    outline.method = Method::scalar;
    outline.copies = real(bytes / std::gcd(bytes, 8)) / real(row_);
    outline.store.spread = outline.load.spread = real(along.src) / real(bytes);
  } else {
    piece = std::min(
        {row_, std::max(share_of(row_, cores_ / rows), 4 * kib / size_), buffer_bytes_ / size_});
    if (piece == row_)
      tile_rows = fitting(buffer_bytes_, bytes, std::min(even_rows, isa::max_bursts));
    outline.store = {real(piece), along.src, real(tile_rows)};
    if (is_ragged(row_)) outline.load = {real(piece), bytes, real(tile_rows)};
  }
  const std::int64_t tasks =
      ceil_div(row_, piece) * ceil_div(along.count, tile_rows) * (rows / along.count);
  outline.blocks = std::min(tasks, cores_);
  outline.tile = real(piece * tile_rows);
  outline.share = outline.tile * real(ceil_div(tasks, cores_));
  return outline;
}

}  // namespace npusim::tuned
