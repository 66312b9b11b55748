#include "kernels/ascendc/block.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/ascendc/include/npusim/calls.h"
#include "kernels/uncertain_count.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {
namespace {

using isa::Pipe;

// In scalar operations. A loop of GetValue and SetValue takes 31.5 cycles an element, and three
// queued kernels take about 20 a call; docs/accuracy.md has the sources.
constexpr UncertainCount basic_block_operations{"Ascend C basic block", 3, 2, 5, Origin::fitted};
constexpr UncertainCount queue_call_operations{"Ascend C queue call", 9, 6, 12, Origin::fitted};

constexpr std::uint8_t compiler_flag_id = 7;

isa::Space space_of(std::uint64_t address) {
  return address >> 32 == ub_window >> 32 ? isa::Space::ub : isa::Space::gm;
}

std::uint64_t within_space(std::uint64_t address) {
  return space_of(address) == isa::Space::ub ? address - ub_window : address;
}

// The most that one access can take from here on.
std::size_t aligned_piece(std::uint64_t address, std::size_t bytes) {
  return std::min<std::size_t>(std::bit_floor(bytes), 1U << std::countr_zero(address | 8));
}

}  // namespace

Block::Block(isa::Core& its_core) : core(its_core) {
  const Chip& chip = core.chip();
  const Cycles operation = chip.scalar_issue_cycles;
  basic_block_cycles_ = basic_block_operations.on(chip) * operation;
  // The chip's figure for operands includes going round the loop, which is a basic block.
  call_cycles_ = {0, operation, operation, queue_call_operations.on(chip) * operation,
                  std::max<Cycles>(chip.scalar_operand_cycles - basic_block_cycles_, 0)};
  core.disarm_watchdog();
}

void Block::owe(Cycles cycles) {
  owed_ += cycles;
  charged_ += cycles;
}

std::uint32_t Block::take_work() {
  after_read_ = false;
  return static_cast<std::uint32_t>(std::exchange(owed_, 0));
}

void Block::begin_call(isa::Where from, Charge charge) {
  where = from;
  buffers.named_buffer = 0;
  owe(call_cycles_[static_cast<std::size_t>(charge)]);
}

void Block::charge_basic_blocks(std::int64_t count) {
  owe(count * basic_block_cycles_);
  after_read_ = after_read_ && count == 0;
}

void Block::settle_work() {
  if (owed_ > 0) core.scalar_work(take_work(), where);
}

bool Block::is_tiling_key(std::uint64_t key) {
  lacks_key_ = lacks_key_.value_or(true) && key != setup.tiling_key;
  return key == setup.tiling_key;
}

void Block::finish() {
  // The vendor builds a kernel for each key that is named, and so finds none.
  if (lacks_key_ == true && core.block().index == 0 && piped_ == 0 && !has_written_) {
    refuse("TILING_KEY_IS", "no branch is for the tiling's key {}, so nothing ran",
           setup.tiling_key);
  }
  if (has_dirtied_cache_) clean_cache({});
  settle_work();
}

void Block::issue_plain(const isa::Instruction& instruction) {
  core.issue_after_work(instruction, take_work(), where);
}

void Block::issue(const isa::Instruction& instruction, std::optional<Touch> also) {
  ++piped_;
  touches_.clear();
  isa::for_each_access(instruction, isa::Space::ub, [&](const isa::Access& access) {
    touches_.push_back({{access.address, access.address + access.span_bytes()}, access.write});
    if (access.space == isa::Space::ub) buffers.note_use(instruction, touches_.back());
  });
  if (also) touches_.push_back(*also);
  if (setup.auto_sync) {
    const Pipe pipe = isa::pipe_of(instruction);
    const AutoSync::Needs needs = auto_sync_.before_instruction(pipe, touches_);
    if (needs.flag_from_scalar) pass(Pipe::scalar, pipe);
    if (needs.vector_barrier) issue_plain(isa::Barrier{pipe});
  }
  issue_plain(instruction);
}

// An id is used again as soon as its wait is issued, so a set may find the last one still there.
void Block::set_flag(const isa::Flag& flag) {
  issue_plain(isa::SetFlag{.flag = flag, .patient = true});
  auto_sync_.note_set(flag);
}

void Block::wait_flag(const isa::Flag& flag) {
  issue_plain(isa::WaitFlag{flag});
  auto_sync_.note_wait(flag);
}

void Block::barrier(std::optional<Pipe> pipe) {
  issue_plain(isa::Barrier{pipe});
  auto_sync_.note_barrier(pipe);
}

void Block::pass(Pipe from, Pipe to) {
  const auto last_id = static_cast<std::uint8_t>(core.chip().sync_flag_ids - 1);
  const isa::Flag flag{from, to, std::min(compiler_flag_id, last_id)};
  set_flag(flag);
  wait_flag(flag);
}

std::int64_t Block::read_status(isa::Status which) {
  settle_work();
  const std::int64_t value = core.read_status(which, where);
  loops.note_read(where.line(), value);
  return value;
}

void Block::sync_scalar(std::uint64_t address, std::uint32_t bytes, bool writes) {
  if (!setup.auto_sync) return;
  const std::uint64_t begin = within_space(address);
  const bool in_buffer = space_of(address) == isa::Space::ub;
  const unsigned senders =
      auto_sync_.before_scalar_access({{begin, begin + bytes}, writes && in_buffer});
  for (unsigned left = senders; left != 0; left &= left - 1) {
    pass(static_cast<Pipe>(std::countr_zero(left)), Pipe::scalar);
  }
}

// Reads with nothing between them are in flight together.
void Block::read(std::uint64_t address, std::span<std::byte> out, bool cached) {
  while (!out.empty()) {
    const std::size_t bytes = cached ? aligned_piece(address, out.size()) : out.size();
    const isa::ScalarRead read{space_of(address), within_space(address),
                               static_cast<std::uint32_t>(bytes), cached, after_read_ || bytes > 8};
    core.ask(read, out.first(bytes), take_work(), where);
    after_read_ = true;
    std::uint64_t value = 0;
    std::memcpy(&value, out.data(), std::min(bytes, sizeof(value)));
    loops.note_read(where.line(), value);
    address += bytes;
    out = out.subspan(bytes);
  }
}

void Block::peek(std::uint64_t address, std::span<std::byte> out) {
  core.peek(space_of(address), within_space(address), out);
}

void Block::write(std::uint64_t address, std::span<const std::byte> bytes, bool cached) {
  has_written_ = true;
  has_dirtied_cache_ = has_dirtied_cache_ || (cached && space_of(address) == isa::Space::gm);
  while (!bytes.empty()) {
    const std::size_t size = aligned_piece(address, bytes.size());
    isa::ScalarWrite write{space_of(address), within_space(address), 0,
                           static_cast<std::uint8_t>(size), cached};
    std::memcpy(&write.bits, bytes.data(), size);
    issue_plain(write);
    address += size;
    bytes = bytes.subspan(size);
  }
}

void Block::clean_cache(std::optional<DeviceAddress> line) {
  issue_plain(isa::CleanCache{line});
  has_dirtied_cache_ = has_dirtied_cache_ && line;
  loops.note_poll();
}

}  // namespace npusim::ascendc
