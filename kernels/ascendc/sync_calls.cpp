// The calls that order pipes, and those by which cores meet.
#include "kernels/ascendc/running_block.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {
namespace {

constexpr std::uint8_t meeting_flag_id = 14;

constexpr isa::Pipe pipe_of(Unit unit) { return static_cast<isa::Pipe>(unit); }
static_assert(pipe_of(Unit::scalar) == isa::Pipe::scalar &&
              pipe_of(Unit::mte2) == isa::Pipe::mte2 &&
              pipe_of(Unit::vector) == isa::Pipe::vector && pipe_of(Unit::mte3) == isa::Pipe::mte3);

isa::Flag flag_of(const Block& block, std::string_view call, Route route, std::int32_t id = 0) {
  if (std::max(route.from, route.to) > Unit::mte3) block.refuse(call, "a flag joins two pipes");
  if (id < 0 || std::cmp_greater_equal(id, Events::ids)) {
    block.refuse(call, "the event id is {}, and must be from 0 to {}", id, Events::ids - 1);
  }
  return {pipe_of(route.from), pipe_of(route.to), static_cast<std::uint8_t>(id)};
}

// A flag from a pipe to itself is a barrier.
void use_flag(Block& block, Route route, std::int32_t id, bool sets) {
  const isa::Flag flag = flag_of(block, sets ? "SetFlag" : "WaitFlag", route, id);
  if (flag.from == flag.to) {
    if (!sets) block.barrier(flag.to);
  } else {
    sets ? block.events.set("SetFlag", flag) : block.events.wait(flag);
  }
}

std::int32_t free_id(Block& block, Route route, bool takes) {
  const auto [from, to, unused] = flag_of(block, "FetchEventID", route);
  return (takes ? block.events.take("AllocEventID", from, to)
                : block.events.lowest_free("FetchEventID", from, to))
      .id;
}

void require_resident_blocks(const Block& block, std::int64_t blocks) {
  const std::int64_t cores = block.core.chip().vector_cores;
  if (blocks <= cores) return;
  block.refuse("SyncAll", "{} blocks can never meet, since only {} cores run them", blocks, cores);
}

void meet_at_sync_unit(Block& block) {
  require_resident_blocks(block, block.core.block().count);
  block.barrier({});
  block.issue_plain(isa::CrossCoreSet{.unit = block.setup.sync_unit, .id = meeting_flag_id});
  block.issue_plain(isa::CrossCoreWait{meeting_flag_id});
}

// Meetings take turns at four words of each core's slot, and the last word says whose turn it is.
// A word is cleared two meetings after its own, when all have seen it, so memory need be zeroed
// only before the first launch.
void meet_at_slots(Block& block, std::uint64_t slots, std::int64_t cores) {
  constexpr std::uint32_t turns = 4;
  constexpr std::uint32_t turn_word = 7;
  const isa::BlockInfo& info = block.core.block();
  if (cores == 0) cores = info.count;
  require_resident_blocks(block, cores);
  block.barrier({});
  const std::uint64_t own = slots + info.index * isa::block_bytes;
  const auto put = [&](std::uint32_t word, std::uint32_t value) {
    block.write(own + word * sizeof(value), std::as_bytes(std::span(&value, 1)), false);
  };
  std::uint32_t turn = 0;
  block.read(own + turn_word * sizeof(turn), std::as_writable_bytes(std::span(&turn, 1)), false);
  if (turn >= turns) block.refuse("SyncAll", "its device memory must be zeroed first");
  put((turn + 2) % turns, 0);
  put(turn_word, (turn + 1) % turns);
  block.barrier({});
  put(turn, 1);
  block.issue_plain(isa::PollSlots{DeviceAddress{slots + turn * sizeof(turn)}, cores});
}

}  // namespace

void set_event(Route route, std::int32_t id) noexcept {
  NPUSIM_SERVE(nothing, use_flag(block, route, id, true));
}
void wait_event(Route route, std::int32_t id) noexcept {
  NPUSIM_SERVE(nothing, use_flag(block, route, id, false));
}
std::int32_t find_event(Route route, bool takes) noexcept {
  NPUSIM_SERVE(address, return free_id(block, route, takes));
}
void release_event(Route route, std::int32_t id) noexcept {
  NPUSIM_SERVE(address, block.events.release(flag_of(block, "ReleaseEventID", route, id)));
}
void barrier(Unit unit) noexcept {
  NPUSIM_SERVE(nothing,
               block.barrier(unit == Unit::all ? std::nullopt : std::optional(pipe_of(unit))));
}

void meet_by_hardware() noexcept { NPUSIM_SERVE(operands, meet_at_sync_unit(block)); }
void meet_in_memory(std::uint64_t slots, std::int64_t cores) noexcept {
  NPUSIM_SERVE(operands, meet_at_slots(block, slots, cores));
}
void signal_cores(std::uint8_t mode, Unit unit, std::uint16_t id) noexcept {
  NPUSIM_SERVE(address, block.issue_plain(isa::CrossCoreSet{
                            block.setup.sync_unit, static_cast<isa::SyncMode>(mode),
                            pipe_of(std::min(unit, Unit::mte3)),
                            static_cast<std::uint8_t>(id % isa::cross_core_flag_ids)}));
}
void await_cores(std::uint16_t id) noexcept {
  NPUSIM_SERVE(address, block.issue_plain(isa::CrossCoreWait{
                            static_cast<std::uint8_t>(id % isa::cross_core_flag_ids)}));
}

}  // namespace npusim::ascendc
