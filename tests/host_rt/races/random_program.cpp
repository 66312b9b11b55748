#include "tests/host_rt/races/random_program.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <random>
#include <utility>

namespace npusim::races {
namespace {

using isa::Pipe;
using isa::Space;

constexpr std::int64_t ub_blocks = 5;    // at which operands start
constexpr isa::LocalAddress ones = 992;  // past all operands
constexpr int vector_pipes = 4;

std::set<std::int64_t> strided(std::int64_t first, std::int64_t bytes, std::int64_t count = 1,
                               std::int64_t pitch = 0) {
  std::set<std::int64_t> all;
  for (std::int64_t i = 0; i < count * bytes; ++i)
    all.insert(first + i / bytes * pitch + i % bytes);
  return all;
}

std::set<std::int64_t> lanes_of(const isa::Operand& operand, const isa::Lanes& lanes) {
  std::set<std::int64_t> all;
  for (std::int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    for (std::int64_t byte = 0; byte < 128; ++byte) {
      if ((lanes.mask[0] >> byte / 2 & 1) == 0) continue;
      const std::int64_t block = repeat * operand.repeat_stride + byte / 32 * operand.block_stride;
      all.insert(operand.address + block * 32 + byte % 32);
    }
  }
  return all;
}

struct BlockText {
  std::vector<isa::Instruction> code;
  Moment issue;                                // that the scalar unit has reached
  std::array<Moment, vector_pipes> may_start;  // the next instruction of each pipe
  std::array<Moment, vector_pipes> ended;      // all instructions of each pipe so far
  std::vector<std::pair<isa::Flag, Moment>> flags_set;
  std::map<std::pair<Pipe, Pipe>, std::uint8_t> flags_used;

  Moment start(Pipe pipe) const { return issue | may_start[isa::index_of(pipe)]; }
  Moment drained(Pipe pipe) const { return start(pipe) | ended[isa::index_of(pipe)]; }
  Moment all_drained() const {
    Moment all;
    for (int pipe = 0; pipe < vector_pipes; ++pipe) all |= drained(static_cast<Pipe>(pipe));
    return all;
  }
  void hold(Pipe pipe, const Moment& until) {
    (pipe == Pipe::scalar ? issue : may_start[isa::index_of(pipe)]) |= until;
  }
};

class Author {
 public:
  Author(std::uint32_t seed, const Places& places, std::optional<Between> wanted)
      : random_(seed), places_(places), wanted_(wanted) {}

  RandomProgram write() {
    for (int step = 0; step < 20; ++step) add_host_step();
    return std::move(program_);
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  Pipe any_pipe() { return static_cast<Pipe>(below(vector_pipes)); }
  Pipe queued_pipe() { return static_cast<Pipe>(1 + below(vector_pipes - 1)); }
  isa::LocalAddress any_block() { return 32 * below(ub_blocks); }

  bool admits(const Doer& doer, const Moment& start, const std::vector<Touched>& touched) {
    const std::optional<Between> race = oracle_.race(doer, start, touched);
    if (!race) return true;
    // The first race in a buffer comes too early to test much.
    const bool early = race == Between::pipes_in_buffer && below(8) != 0;
    if (race != wanted_ || program_.race || early) return false;
    program_.race = race;
    return true;
  }

  void add_host_step() {
    const auto kind = static_cast<HostStep::Kind>(below(4) == 0 ? 0 : below(HostStep::pause + 1));
    HostStep step{kind, static_cast<int>(below(stream_count))};
    step.bytes = 1 + below(kind == HostStep::write ? 48 : 12);
    step.to = below(data_bytes - step.bytes);
    step.from = below(data_bytes - step.bytes);
    if (try_host_step(step)) program_.steps.push_back(std::move(step));
  }

  bool try_host_step(HostStep& step) {
    Moment& stream = streams_[step.stream];
    const Touched source{false, false, strided(step.from, step.bytes)};
    const Touched target{false, true, strided(step.to, step.bytes)};
    const auto run = [&](int task, Moment& after, const std::vector<Touched>& touched) {
      const Moment start = host_ | after;
      if (!admits({task}, start, touched)) return false;
      for (const Touched& part : touched) after |= oracle_.add({task}, start, part);
      everything_ |= after;
      return true;
    };
    switch (step.kind) {
      case HostStep::launch: return add_kernel(step);
      case HostStep::device_copy:
        return std::abs(step.to - step.from) >= step.bytes &&
               run(tasks_++, stream, {source, target});
      case HostStep::upload: return run(tasks_++, stream, {target});
      case HostStep::download: return run(tasks_++, stream, {source});
      case HostStep::blocking_upload: return run(tasks_++, host_, {target});
      case HostStep::write: return run(-1, host_, {target});
      case HostStep::read: return run(-1, host_, {source});
      case HostStep::record: events_.push_back(stream |= host_); return true;
      case HostStep::wait:
      case HostStep::synchronize_event:
        if (events_.empty()) return false;
        step.number = below(std::ssize(events_));
        (step.kind == HostStep::wait ? stream : host_) |= events_[step.number];
        return true;
      case HostStep::synchronize_stream: host_ |= stream; return true;
      case HostStep::synchronize_all:
        if (below(2) == 0) return false;
        host_ |= everything_;
        return true;
      case HostStep::replace_stream: stream.reset(); return true;
      case HostStep::pause: step.number = below(200'000); return true;
    }
    return false;
  }

  bool add_kernel(HostStep& step) {
    if (kernels_ == 6) return false;
    ++kernels_;
    task_ = tasks_++;
    meetings_ = 0;
    // All of the buffer gets a value first.
    const BlockText first{{isa::Duplicate{{0}, isa::Lanes::counted(512), 1}, isa::Barrier{}},
                          host_ | streams_[step.stream]};
    blocks_.assign(1 + below(3), first);
    for (std::int64_t left = 10 + below(60); left > 0; --left) {
      block_ = static_cast<int>(below(std::ssize(blocks_)));
      below(2) == 0 ? add_access() : add_sync();
    }
    for (BlockText& block : blocks_) {
      while (!block.flags_set.empty()) wait_flag(block);
      everything_ |= streams_[step.stream] |= block.all_drained();
      step.blocks.push_back(std::move(block.code));
    }
    return true;
  }

  void add_sync() {
    BlockText& block = blocks_[block_];
    switch (below(12)) {
      case 0: block.code.emplace_back(isa::ScalarWork{below(20'000)}); return;
      case 1:
        block.code.emplace_back(isa::Barrier{});
        return block.hold(Pipe::scalar, block.all_drained());
      case 2: return add_barrier(block, queued_pipe());
      case 3: return add_meeting();
      case 4: return raise_slot(block);
      case 5: return poll_slot(block);
      case 6: return set_flag(block);
      default: set_flag(block); return wait_flag(block);
    }
  }

  static void add_barrier(BlockText& block, Pipe pipe) {
    block.code.emplace_back(isa::Barrier{pipe});
    block.hold(pipe, block.drained(pipe));
  }

  void set_flag(BlockText& block) {
    isa::Flag flag{any_pipe(), any_pipe()};
    std::uint8_t& used = block.flags_used[{flag.from, flag.to}];
    if (flag.from == flag.to || used == 8) return;
    flag.id = used++;
    block.code.emplace_back(isa::SetFlag{flag});
    block.flags_set.emplace_back(flag, block.drained(flag.from));
  }

  void wait_flag(BlockText& block) {
    if (block.flags_set.empty()) return;
    const auto set = block.flags_set.begin() + below(std::ssize(block.flags_set));
    block.code.emplace_back(isa::WaitFlag{set->first});
    block.hold(set->first.to, set->second);
    block.flags_set.erase(set);
  }

  void add_meeting() {
    if (!may_wait_ || meetings_ == isa::cross_core_flag_ids) return;
    program_.blocks_wait = true;
    Moment met;
    for (BlockText& block : blocks_) {
      const Pipe pipe = queued_pipe();
      block.code.emplace_back(
          isa::CrossCoreSet{places_.sync_unit, isa::SyncMode::all_of_a_kind, pipe, meetings_});
      block.code.emplace_back(isa::CrossCoreWait{meetings_});
      met |= block.drained(pipe);
    }
    for (BlockText& block : blocks_) block.hold(Pipe::scalar, met);
    ++meetings_;
  }

  // The scalar unit's writes land in order. A store may overtake those before it.
  void raise_slot(BlockText& block) {
    const DeviceAddress slot = places_.slots + 4 * std::ssize(slots_);
    if (below(2) == 0) {
      block.code.emplace_back(isa::ScalarWrite{Space::gm, raw(slot), 1});
      slots_.push_back(block.drained(Pipe::scalar));
    } else {
      block.code.emplace_back(isa::Store{slot, ones, {1, 4, 0, 0, 1, true}});
      slots_.push_back(block.start(Pipe::mte3));
    }
  }

  // The slots may be those of a kernel on another stream.
  void poll_slot(BlockText& block) {
    if (!may_wait_ || slots_.size() < 2) return;
    program_.blocks_wait = true;
    const std::int64_t count = 1 + below(2);
    const std::int64_t first =
        std::ssize(slots_) - count - below(std::min<std::int64_t>(4, std::ssize(slots_) - 1));
    block.code.emplace_back(isa::PollSlots{places_.slots + 4 * first, count, 4});
    for (std::int64_t i = 0; i < count; ++i) block.hold(Pipe::scalar, slots_[first + i]);
  }

  void add_access() {
    switch (below(9)) {
      case 0: return add_load();
      case 1: return add_nd_load();
      case 2: return add_store(std::nullopt);
      case 3: return add_store(below(4) == 0 ? DType::int16 : DType::int8);
      case 4:
      case 5: return add_masked();
      case 6: return add_scalar_move();
      default: return add_scalar_access();
    }
  }

  void try_issue(Pipe pipe, const std::vector<isa::Instruction>& code,
                 const std::vector<Touched>& touched) {
    BlockText& block = blocks_[block_];
    const Doer doer{task_, block_, pipe};
    const Moment start = block.start(pipe);
    if (!admits(doer, start, touched)) return;
    block.code.insert(block.code.end(), code.begin(), code.end());
    for (const Touched& part : touched) {
      // The scalar unit waits for what it reads, and not for what it writes.
      const bool waits = pipe == Pipe::scalar && !part.writes;
      (waits ? block.issue : block.ended[isa::index_of(pipe)]) |= oracle_.add(doer, start, part);
    }
  }

  isa::Bursts any_bursts(std::int64_t unit) {
    return {1 + below(2), unit * (1 + below(below(4) == 0 ? 18 : 4)), unit * below(8), below(2), 1,
            true};
  }

  void add_load() {
    const isa::Bursts bursts = any_bursts(1);
    const std::int64_t from = below(data_bytes - 2 * (bursts.bytes + bursts.gm_gap_bytes));
    isa::Load load{any_block(), places_.data + from, bursts};
    std::int64_t row = bursts.bytes;
    if (below(3) == 0) {
      load.padding = {static_cast<std::uint8_t>(below(24)), static_cast<std::uint8_t>(below(24))};
      row += load.padding->left_bytes + load.padding->right_bytes;
    }
    row = (row + 31) / 32 * 32;
    try_issue(
        Pipe::mte2, {load},
        {{false, false,
          strided(from, bursts.bytes, bursts.count, bursts.bytes + bursts.gm_gap_bytes)},
         {true, true, strided(load.dst, row, bursts.count, row + 32 * bursts.local_gap_blocks)}});
  }

  void add_nd_load() {
    const std::int64_t from = below(data_bytes - 32);
    const isa::LoadNd::Axis axis{below(8), static_cast<std::uint32_t>(1 + below(20)),
                                 static_cast<std::uint32_t>(1 + below(4))};
    const isa::LoadNd load{any_block(), places_.data + from, 1, 1, {axis}};
    try_issue(Pipe::mte2, {load},
              {{false, false, strided(from, 1, axis.size, axis.src_stride)},
               {true, true, strided(load.dst, 1, axis.size, axis.dst_stride)}});
  }

  void add_store(std::optional<DType> adds) {
    const std::int64_t unit = adds == DType::int16 ? 2 : 1;
    const isa::Bursts bursts = any_bursts(unit);
    const std::int64_t pitch = bursts.bytes + bursts.gm_gap_bytes;
    const std::int64_t to = below(data_bytes - 2 * pitch) / unit * unit;
    const isa::Store store{places_.data + to, any_block(), bursts};
    const std::int64_t local_pitch = ((bursts.bytes + 31) / 32 + bursts.local_gap_blocks) * 32;
    try_issue(Pipe::mte3, {isa::SetAtomicAdd{adds}, store, isa::SetAtomicAdd{}},
              {{true, false, strided(store.src, bursts.bytes, bursts.count, local_pitch)},
               {false, true, strided(to, bursts.bytes, bursts.count, pitch),
                adds ? fmt::format("add {}", unit) : ""}});
  }

  void add_masked() {
    const auto operand = [&] {
      return isa::Operand{any_block(), static_cast<std::uint32_t>(1 + below(2)),
                          static_cast<std::uint32_t>(below(4))};
    };
    std::uint64_t mask = below(4) == 0 ? 0xffff : 0;
    for (int lane = 0; lane < 3; ++lane) mask |= std::uint64_t{1} << below(40);
    const isa::Copy copy{
        operand(), operand(), {static_cast<std::uint32_t>(1 + below(2)), {mask, 0}}};
    const Touched written{true, true, lanes_of(copy.dst, copy.lanes)};
    if (below(2) == 0) {
      return try_issue(Pipe::vector, {isa::Duplicate{copy.dst, copy.lanes}}, {written});
    }
    try_issue(Pipe::vector, {copy}, {{true, false, lanes_of(copy.src, copy.lanes)}, written});
  }

  void add_scalar_move() {
    const auto place = [&] { return static_cast<isa::LocalAddress>(24 + below(32 * ub_blocks)); };
    const auto pitch = [&] { return static_cast<std::int32_t>(below(25) - 12); };
    const isa::ScalarMove move{place(), place(), 3, pitch(), pitch(), 2};
    try_issue(Pipe::scalar, {move},
              {{true, false, strided(move.src, 2, 3, move.src_pitch_bytes)},
               {true, true, strided(move.dst, 2, 3, move.dst_pitch_bytes)}});
  }

  void add_scalar_access() {
    const bool local = below(2) == 0;
    const Space space = local ? Space::ub : Space::gm;
    const auto bytes = static_cast<std::uint8_t>(1 << below(4));
    // Often the same few places, so that equal values meet.
    const std::int64_t at = below(below(2) == 0 ? 2 : data_bytes / bytes) * bytes;
    const std::uint64_t address = at + (local ? 0 : raw(places_.data));
    if (below(2) == 0) {
      return try_issue(Pipe::scalar, {isa::ScalarRead{space, address, bytes}},
                       {{local, false, strided(at, bytes)}});
    }
    const std::uint64_t value = below(2);
    try_issue(Pipe::scalar, {isa::ScalarWrite{space, address, value, bytes}},
              {{local, true, strided(at, bytes), fmt::format("set {} to {}", bytes, value)}});
  }

  std::mt19937 random_;
  Places places_;
  std::optional<Between> wanted_;
  bool may_wait_ = below(4) != 0;
  RandomProgram program_;
  Oracle oracle_;
  Moment host_, everything_;
  std::array<Moment, stream_count> streams_;
  std::vector<Moment> events_, slots_;
  int tasks_ = 0, kernels_ = 0;

  // Of the kernel that is being written.
  int task_ = 0, block_ = 0;
  std::uint8_t meetings_ = 0;
  std::vector<BlockText> blocks_;
};

}  // namespace

RandomProgram random_program(std::uint32_t seed, const Places& places,
                             std::optional<Between> wanted) {
  return Author(seed, places, wanted).write();
}

}  // namespace npusim::races
