// The concatenation that moves each input to its place by itself.
#include <algorithm>

#include "kernels/compute/concat/concat_program.hpp"

namespace npusim::kernels {
namespace {

Box rows_box(std::int64_t bytes, const Loop& rows) {
  Box box(bytes);
  box.add(rows);
  return box;
}

// The tiles into which one input is cut.
struct ConcatPieces {
  ConcatPieces(std::int64_t row_count, std::int64_t row_bytes, const ConcatTiling& tiling);

  std::int64_t pitch_bytes() const { return round_up(columns.tile, isa::block_bytes); }
  std::int64_t count() const { return rows.pieces() * columns.pieces(); }

  Split columns, rows;
};

ConcatPieces::ConcatPieces(std::int64_t row_count, std::int64_t row_bytes,
                           const ConcatTiling& tiling) {
  const std::int64_t cuts = std::max<std::int64_t>(ceil_div(row_bytes, tiling.buffer_bytes), 1);
  const std::int64_t width = round_up(ceil_div(std::max<std::int64_t>(row_bytes, 1), cuts),
                                      cuts > 1 ? concat_granule_bytes : isa::block_bytes);
  columns = {row_bytes, static_cast<std::int32_t>(width), isa::block_bytes};
  rows = {row_count, static_cast<std::int32_t>(tiling.buffer_bytes / width)};
}

class PlacedPieces final : public ConcatStages {
 public:
  explicit PlacedPieces(isa::Core& core) : ConcatStages(core) {
    for (const std::int64_t width : widths_) {
      ends_.push_back(ends_.back() + ConcatPieces(tiling_.rows.size, width, tiling_).count());
    }
    tiles_ = own_share(ends_.back());
  }

  void run() { run_pipeline(io_.core, *this, tiles_.size(), 2, std::nullopt); }

  void load(std::int64_t step, int slot) override {
    io_.core.scalar_work(io_.rules.scalar.tile_cycles);
    const auto [port, rows, columns, pitch] = piece(step);
    load_tile(io_, slots_.inputs[port] + (rows.begin * widths_[port] + columns.begin),
              slot * tiling_.buffer_bytes,
              rows_box(columns.size(), {rows.size(), widths_[port], pitch}));
  }

  void work(std::int64_t /*step*/, int /*slot*/) override {}

  void store(std::int64_t step, int slot) override {
    const auto [port, rows, columns, pitch] = piece(step);
    store_tile(io_, slot * tiling_.buffer_bytes,
               slots_.output + (rows.begin * starts_.back() + starts_[port] + columns.begin),
               rows_box(columns.size(), {rows.size(), pitch, starts_.back()}));
  }

 private:
  struct Piece {
    std::size_t port = 0;
    Range rows, columns;
    std::int64_t pitch_bytes = 0;
  };

  Piece piece(std::int64_t step) const {
    const std::int64_t tile = tiles_.begin + step;
    const std::size_t port = std::ranges::upper_bound(ends_, tile) - ends_.begin() - 1;
    const ConcatPieces pieces(tiling_.rows.size, widths_[port], tiling_);
    const std::int64_t own = tile - ends_[port];
    return {port, pieces.rows.piece(own / pieces.columns.pieces()),
            pieces.columns.piece(own % pieces.columns.pieces()), pieces.pitch_bytes()};
  }

  std::vector<std::int64_t> ends_{0};  // the tiles before each input, and in all
  Range tiles_;
};

}  // namespace

void place_pieces_program(isa::Core& core) { PlacedPieces(core).run(); }

}  // namespace npusim::kernels
