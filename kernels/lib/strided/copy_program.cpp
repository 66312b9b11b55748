#include "kernels/lib/strided/copy_program.hpp"

#include "kernels/lib/pipeline.hpp"
#include "kernels/lib/strided/reorder.hpp"
#include "kernels/lib/strided/thread_copy.hpp"

namespace npusim::kernels {
namespace {

using isa::LocalAddress;

// Inputs lie at the bottom of the buffer and outputs at the top, so that the vector unit reads and
// writes different banks.
class CopyStages final : public Stages {
 public:
  CopyStages(isa::Core& core, const CopyPlan& plan, DeviceAddress src, DeviceAddress dst,
             Range tiles)
      : io_{.core = core, .rules = plan.rules, .batching = plan.batching()},
        plan_(plan),
        src_(src),
        dst_(dst),
        tiles_(tiles) {}

  void load(std::int64_t step, int slot) override {
    const LocalAddress in = ub(slot).in;
    io_.core.scalar_work(plan_.rules.scalar.tile_cycles);
    for_each_group(step, [&](const Tile& tile, std::int64_t place, const Loop& group) {
      Box box = load_box(plan_, tile);
      if (!is_one_tile_repeated(group)) box.add({group.count, group.src, plan_.in_bytes});
      load_tile(io_, src_ + tile.src, in + place * plan_.in_bytes, box);
    });
    if (plan_.strategy == Strategy::patch) load_spans(step, slot);
    // The table is worked out while the first load is on its way.
    if (step == 0 && plan_.strategy == Strategy::gather) {
      build_gather_table(io_, plan_, ub(slot).scratch);
    }
  }

  void work(std::int64_t step, int slot) override {
    reorder(io_, plan_, ub(slot), tile_at(plan_, first_tile(step)).extents);
  }

  void store(std::int64_t step, int slot) override {
    const LocalAddress out = ub(slot).out;
    for_each_group(step, [&](const Tile& tile, std::int64_t place, const Loop& group) {
      Box box = store_box(plan_, tile);
      box.add({group.count, is_one_tile_repeated(group) ? 0 : plan_.out_bytes, group.dst});
      store_tile(io_, out + place * plan_.out_bytes, dst_ + tile.dst, box);
    });
    if (plan_.strategy == Strategy::patch && first_tile(step + plan_.buffers) < tiles_.end) {
      io_.core.set_flag(isa::Pipe::mte3, isa::Pipe::mte2, slot);
    }
  }

 private:
  // Then the first of the group is loaded, and stored for them all.
  bool is_one_tile_repeated(const Loop& group) const {
    return group.src == 0 && plan_.strategy != Strategy::patch;
  }

  // The output buffers start as the destination is now, once the last step to use them is stored.
  void load_spans(std::int64_t step, int slot) {
    if (step >= plan_.buffers) io_.core.wait_flag(isa::Pipe::mte3, isa::Pipe::mte2, slot);
    for_each_group(step, [&](const Tile& tile, std::int64_t place, const Loop& group) {
      Box box = store_box(plan_, tile).reversed();
      box.add({group.count, group.dst, plan_.out_bytes});
      load_tile(io_, dst_ + tile.dst, ub(slot).out + place * plan_.out_bytes, box,
                BurstEnd::unread);
    });
  }

  std::int64_t first_tile(std::int64_t step) const {
    return tiles_.begin + step * plan_.tiles_per_step();
  }

  TileBuffers ub(int slot) const {
    const std::int64_t in_bytes = plan_.in_bytes * plan_.tiles_per_step();
    const std::int64_t out_bytes = plan_.out_bytes * plan_.tiles_per_step();
    const auto in = static_cast<LocalAddress>(slot * in_bytes);
    if (!reorders_in_buffer(plan_.strategy)) return {in, in};
    return {in, static_cast<LocalAddress>(plan_.rules.ub_end - (slot + 1) * out_bytes),
            static_cast<LocalAddress>(plan_.buffers * in_bytes)};
  }

  // Equal tiles at equal distances move together. Calls visit(first tile, its place in the step,
  // the loop over the group).
  template <class Visit>
  void for_each_group(std::int64_t step, const Visit& visit) const {
    const std::int64_t first = first_tile(step);
    const std::int64_t count = std::min(plan_.tiles_per_step(), tiles_.end - first);
    Tile leader = tile_at(plan_, first);
    Loop group;
    for (std::int64_t place = 1; place < count; ++place) {
      const Tile tile = tile_at(plan_, first + place);
      if (group.count == 1) group = {1, tile.src - leader.src, tile.dst - leader.dst};
      if (group.dst > 0 && tile.src == leader.src + group.count * group.src &&
          tile.dst == leader.dst + group.count * group.dst && tile.extents == leader.extents &&
          tile.loaded == leader.loaded) {
        ++group.count;
        continue;
      }
      visit(leader, place - group.count, group);
      leader = tile;
      group = {};
    }
    visit(leader, count - group.count, group);
  }

  TileCore io_;
  const CopyPlan& plan_;
  DeviceAddress src_;
  DeviceAddress dst_;
  Range tiles_;
};

}  // namespace

CopyPlan read_copy_plan(isa::Core& core, DeviceAddress address) {
  constexpr std::int64_t head_bytes = offsetof(CopyPlan, all_axes);
  CopyPlan plan;
  core.read_bytes(isa::Space::gm, raw(address),
                  std::as_writable_bytes(std::span(&plan, 1)).first(head_bytes));
  core.read_bytes(isa::Space::gm, raw(address + head_bytes), std::as_writable_bytes(plan.axes()));
  return plan;
}

void run_copy(isa::Core& core, const CopyPlan& plan, DeviceAddress src, DeviceAddress dst,
              std::int64_t block) {
  if (plan.strategy == Strategy::threads) return run_threads(core, plan, src, dst, block);
  const Range tiles = share_of(plan.tiles, block, plan.blocks);
  CopyStages stages(core, plan, src, dst, tiles);
  run_pipeline(core, stages, ceil_div(tiles.size(), plan.tiles_per_step()), plan.buffers,
               reorder_pipe(plan.strategy));
}

void strided_copy_program(isa::Core& core) {
  const auto [src, dst, tiling] = core.read<std::array<DeviceAddress, 3>>(core.block().arguments);
  const CopyPlan plan = read_copy_plan(core, tiling);
  core.scalar_work(plan.rules.scalar.setup_cycles);
  run_copy(core, plan, src, dst, core.block().index);
}

}  // namespace npusim::kernels
