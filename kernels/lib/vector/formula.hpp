// A formula makes a tile of a result from tiles of its inputs, with the arithmetic of vector.hpp.
// Broadcasting, types, tiles and moves are done for it. If what it reduces does not fit one tile,
// it is run over those tiles once for each reduction, and once more for the result.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "kernels/lib/vector/formula_plan.hpp"
#include "kernels/lib/vector/vector.hpp"

namespace npusim::kernels {

class Terms;
using Formula = Vector (*)(Terms&);

// A float sum loses more the longer its chain of additions is. So the tiles of a reduction are
// combined in groups, those in groups again, and so on.
inline constexpr std::int64_t tiles_per_group = 16;
inline constexpr std::size_t group_levels = 4;

// Where a tile stands among those of its reductions.
struct FormulaTurn {
  std::size_t pass = 0;    // the reduction that it adds to; past the last, it makes the result
  std::int64_t along = 0;  // its number in that pass
  bool last = true;        // of that pass
  bool finishes = true;    // it gives a tile of the result
  bool alone = true;       // it holds all that is reduced, so there is one pass
};

// Where a tile's operands lie in the buffer.
struct FormulaPlaces {
  std::array<isa::LocalAddress, result_port + 1> addresses{};
  unsigned fresh = ~0U;  // a bit for each input that is not as it was in the tile before
};

// What a formula works with.
class Terms {
 public:
  // In the working type, broadcast to the whole tile. Each call may convert it anew.
  Vector operator[](std::size_t port);
  double number() const { return std::bit_cast<double>(plan_.number_bits); }
  Vector filled(double value) { return constant(kind_of(~AxisSet{0}), value); }

  // An input that goes by row is cheaper to work on as it is, with a block for each row.
  bool is_by_row(std::size_t port) const { return plan_.is_by_row(port); }
  const Vector& by_row(std::size_t port) const { return broadcast_inputs_[port]; }
  Vector combine_by_row(isa::Arithmetic operation, Vector whole, const Vector& blocks) const;

  // These give statistics: one value for all that lies along the reduced axes.
  Vector reduce(isa::Arithmetic operation, Vector values);
  Vector sum(Vector values) { return reduce(isa::Arithmetic::add, std::move(values)); }
  Vector max(Vector values) { return reduce(isa::Arithmetic::maximum, std::move(values)); }
  Vector mean(Vector values) {
    return sum(std::move(values)) * (1 / static_cast<double>(plan_.reduced_elements()));
  }
  // Broadcasts statistics to the whole tile.
  Vector spread(const Vector& statistics) { return broadcast(statistics, kept_axes(plan_)); }

  // The rest is for those who run formulas. Without `io` nothing is issued, and registers are
  // only counted.
  Terms(const FormulaPlan& plan, const TileCore* io);
  const FormulaBuffers& buffers() const { return buffers_; }
  void evaluate(Formula formula, const FormulaTile& tile, const FormulaTurn& turn,
                const FormulaPlaces& places);
  // Fills in the registers, the reductions and whether the result is reduced.
  static void survey(Formula formula, FormulaPlan& plan);

 private:
  VectorKind kind_of(AxisSet axes);
  Vector stored_input(std::size_t port, Room room = Room::tile);
  Vector broadcast(Vector values, AxisSet axes);
  Vector blocks_for_rows(std::size_t port);
  void carry(isa::Arithmetic operation, Vector& group);

  const FormulaPlan& plan_;
  const TileCore* io_;
  FormulaBuffers buffers_;
  VectorPipe pipe_;
  const FormulaTile* tile_ = nullptr;
  FormulaTurn turn_;
  FormulaPlaces places_;
  std::size_t reductions_ = 0;  // so far in this tile
  bool gave_statistics_ = false;
  std::array<Vector, max_formula_inputs> broadcast_inputs_;
  std::vector<Vector> statistics_;
  std::array<std::optional<Vector>, group_levels> carried_;  // of the groups that have ended
};

struct FormulaAddresses {
  std::array<DeviceAddress, max_formula_inputs> inputs{};
  DeviceAddress result{};
};

// Does the share of one of the plan's blocks.
void run_formula(isa::Core& core, Formula formula, const FormulaPlan& plan,
                 const FormulaAddresses& addresses, std::int64_t block);

// A device program, for a launch whose slots are the inputs, the result and one plan.
isa::KernelFunction formula_program(Formula formula, std::size_t inputs);

}  // namespace npusim::kernels
