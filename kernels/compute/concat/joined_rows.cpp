// Concatenations that put whole rows of the result together in the buffer.
#include <numeric>

#include "kernels/compute/concat/concat_program.hpp"
#include "kernels/lib/block_moves.hpp"
#include "kernels/lib/vector/vector.hpp"

namespace npusim::kernels {
namespace {

class JoinedRows : public ConcatStages {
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

 protected:
  Range rows(std::int64_t step) const { return tiling_.rows.piece(tiles_.begin + step); }
  isa::LocalAddress input(std::size_t port) const { return starts_[port] * tiling_.rows.tile; }

 private:
  Range tiles_;
};

class GatheredRows final : public JoinedRows {
 public:
  explicit GatheredRows(isa::Core& core)
      : JoinedRows(core), unit_(gathered_bytes(widths_)), offsets_(work_out_offsets()) {}

  void work(std::int64_t step, int /*slot*/) override {
    const auto buffer = static_cast<std::uint32_t>(tiling_.buffer_bytes);
    io_.issue(
        isa::Gather{.dst = buffer,
                    .src_bytes = buffer,
                    .offsets = offsets_,
                    .count = static_cast<std::uint32_t>(rows(step).size() * starts_.back() / unit_),
                    .element_bytes = static_cast<std::uint8_t>(unit_)});
  }

 private:
  // In floats, since integers cannot be divided. All the numbers are small enough to be exact.
  isa::LocalAddress work_out_offsets() {
    const std::int64_t row_units = starts_.back() / unit_;
    const std::int64_t room = tiling_.buffer_bytes / unit_ * 4;
    VectorPipe pipe;
    pipe.registers = {
        2 * std::int64_t{tiling_.buffer_bytes}, {gather_registers - 1, 0, 1}, {room, 0, room}};
    pipe.overflows_to_infinity = false;
    pipe.use_core(&io_);
    const VectorKind kind{&pipe, DType::float32, Room::tile, tiling_.rows.tile * row_units};
    Vector column = lane_numbers(kind);
    column = read_elements(kind, column.place.address, DType::int32);
    const double inverse = 1 / static_cast<double>(row_units);
    const Vector row = nearest_whole(column * inverse + (inverse - 1) / 2);
    column = (row * -row_units + column) * unit_;
    Vector offsets = row * widths_.front() + column;
    for (std::size_t port = 1; port < widths_.size(); ++port) {
      const Bits reached =
          compare(isa::Relation::greater_equal, column, static_cast<double>(starts_[port]));
      Vector own = row * widths_[port] + column + (input(port) - starts_[port]);
      offsets = select(reached, std::move(own), offsets);
    }
    write_elements(offsets, offsets.place.address, DType::int32);
    pipe.barrier();
    return offsets.place.address;
  }

  std::int64_t unit_;
  isa::LocalAddress offsets_;
};

}  // namespace

std::int64_t gathered_bytes(std::span<const std::int64_t> widths) {
  return std::accumulate(widths.begin(), widths.end(), std::int64_t{4},
                         std::gcd<std::int64_t, std::int64_t>);
}

void gather_rows_program(isa::Core& core) { GatheredRows(core).run(); }
void join_rows_program(isa::Core& core) { JoinedRows(core).run(); }

}  // namespace npusim::kernels
