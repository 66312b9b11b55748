#include "kernels/compute/concat/concat_program.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/lib/block_moves.hpp"
#include "kernels/lib/listed_inputs.hpp"
#include "kernels/lib/pipeline.hpp"

namespace npusim::kernels {
namespace {

Box rows_box(std::int64_t bytes, const Loop& rows) {
  Box box(bytes);
  box.add(rows);
  return box;
}

class ConcatStages : public Stages {
 protected:
  explicit ConcatStages(isa::Core& core)
      : slots_(read_listed_slots(core)),
        tiling_(core.read<ConcatTiling>(slots_.tiling)),
        widths_(read_list(core, slots_.tiling + sizeof(tiling_), slots_.inputs.size())),
        starts_(widths_.size() + 1),
        io_{core, tiling_.rules} {
    std::partial_sum(widths_.begin(), widths_.end(), starts_.begin() + 1);
    core.scalar_work(tiling_.rules.scalar.setup_cycles);
  }

  Range own_share(std::int64_t tiles) const {
    return share_of(tiles, io_.core.block().index, io_.core.block().count);
  }

  ListedSlots slots_;
  ConcatTiling tiling_;
  std::vector<std::int64_t> widths_;
  std::vector<std::int64_t> starts_;  // of each input in a row of the result, and the row's end
  TileCore io_;
};

class JoinedRows final : public ConcatStages {
 public:
  explicit JoinedRows(isa::Core& core)
      : ConcatStages(core), tiles_(own_share(tiling_.rows.pieces())) {}

  void run() { run_pipeline(io_.core, *this, tiles_.size(), 1, isa::Pipe::vector); }

  void load(std::int64_t step, int /*slot*/) override {
    io_.core.scalar_work(io_.rules.scalar.tile_cycles);
    for (std::size_t port = 0; port < widths_.size(); ++port) {
      load_tile(io_, slots_.inputs[port] + rows(step).begin * widths_[port], input(port),
                Box(rows(step).size() * widths_[port]));
    }
  }

  void work(std::int64_t step, int /*slot*/) override {
    for (std::size_t port = 0; port < widths_.size(); ++port) {
      if (widths_[port] == 0) continue;
      copy_bursts(io_, input(port), tiling_.buffer_bytes + starts_[port], Box(widths_[port]),
                  {rows(step).size(), widths_[port], starts_.back()});
    }
  }

  void store(std::int64_t step, int /*slot*/) override {
    store_tile(io_, tiling_.buffer_bytes, slots_.output + rows(step).begin * starts_.back(),
               Box(rows(step).size() * starts_.back()));
  }

 private:
  Range rows(std::int64_t step) const { return tiling_.rows.piece(tiles_.begin + step); }
  isa::LocalAddress input(std::size_t port) const { return starts_[port] * tiling_.rows.tile; }

  Range tiles_;
};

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

ConcatPieces::ConcatPieces(std::int64_t row_count, std::int64_t row_bytes,
                           const ConcatTiling& tiling) {
  const std::int64_t cuts = std::max<std::int64_t>(ceil_div(row_bytes, tiling.buffer_bytes), 1);
  const std::int64_t width = round_up(ceil_div(std::max<std::int64_t>(row_bytes, 1), cuts),
                                      cuts > 1 ? concat_granule_bytes : isa::block_bytes);
  columns = {row_bytes, static_cast<std::int32_t>(width), isa::block_bytes};
  rows = {row_count, static_cast<std::int32_t>(tiling.buffer_bytes / width)};
}

void join_rows_program(isa::Core& core) { JoinedRows(core).run(); }
void place_pieces_program(isa::Core& core) { PlacedPieces(core).run(); }

}  // namespace npusim::kernels
