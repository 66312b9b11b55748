#include "npu_model/check/buffer_hazards.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace npusim::check {

using isa::Pipe;

// One access against the earlier writes, or the earlier reads, of the bytes that it touches.
class BufferHazards::OrderCheck {
 public:
  const BufferHazards& hazards;
  const isa::Access& access;
  Position position;
  const Timestamp& stamp;
  bool earlier_wrote = false;
  std::uint32_t cleared = 0;  // neighbouring bytes mostly have the same history

  void require_order(LastAccess earlier, std::uint64_t begin, std::uint64_t end) {
    if (!earlier.split) return require_order(earlier, begin);
    const Split& bytes = hazards.splits_[earlier.sequence];
    for (; begin < end; ++begin) require_order(bytes[begin % isa::block_bytes], begin);
  }

 private:
  void require_order(LastAccess earlier, std::uint64_t address) {
    if (earlier.sequence == 0 || earlier.sequence == cleared) return;
    const Position other{earlier.sequence, static_cast<std::uint8_t>(earlier.lane)};
    // A pipeline reads before its later instructions write, and the matrix unit adds in order.
    const bool in_order =
        other.pipe() == position.pipe() &&
        (!earlier_wrote || other.pipe() == Pipe::cube || other.sequence == position.sequence);
    if (!in_order && !stamp.covers(*stamp.actor, other)) refuse(earlier, other, address);
    cleared = earlier.sequence;
  }

  [[noreturn]] void refuse(LastAccess earlier, Position other, std::uint64_t address) const {
    const Site& site = hazards.sites_[earlier.site];
    // The flag runs in the program's order, even if the later instruction has started first.
    const bool overtook = site.latest == earlier.sequence &&
                          site.latest_number > hazards.sites_[hazards.site_].latest_number;
    fail("{}: this {} {} {:#x}, which {} at {} {}, and nothing orders the two",
         overtook ? missing_between(position, other) : missing_between(other, position),
         access.write ? "writes" : "reads", isa::space_name(access.space), address,
         site.instruction, npusim::describe(site.where), earlier_wrote ? "writes" : "reads");
  }
};

void BufferHazards::begin_operation(const Operation& operation) {
  const isa::Where& where = operation.where;
  const auto [entry, is_new] =
      site_numbers_.try_emplace({where.line(), operation.instruction.index(),
                                 reinterpret_cast<std::uintptr_t>(where.file_name())},
                                sites_.size());
  if (is_new) sites_.push_back({isa::name_of(operation.instruction), where});
  site_ = entry->second;
  sites_[site_].latest_number = operation.number;
}

void BufferHazards::access(const isa::Access& access, Position position, const Timestamp& stamp) {
  const LastAccess self{position.sequence, site_, position.lane};
  sites_[site_].latest = position.sequence;
  if (!access.write) sites_[site_].reads = true;
  const Pipe pipe = position.pipe();
  const std::size_t reader = pipe == Pipe::scalar ? 0 : (pipe == Pipe::mte3 ? 1 : 2);
  OrderCheck writes{*this, access, position, stamp, true};
  OrderCheck reads{*this, access, position, stamp, false};
  for_each_range(access, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t block = begin / isa::block_bytes; begin < end; ++block) {
      const std::uint64_t stop = std::min(end, (block + 1) * isa::block_bytes);
      const bool whole = stop - begin == isa::block_bytes;
      Cell& cell = cell_at(access.space, block);
      const Cell before = cell;
      writes.require_order(cell.write, begin, stop);
      if (access.write) {
        for (LastAccess& read : cell.reads) {
          reads.require_order(read, begin, stop);
          if (whole) assign(read, {});
        }
      }
      LastAccess& last = access.write ? cell.write : cell.reads[reader];
      whole ? assign(last, self) : assign_bytes(last, begin, stop, self);
      begin = stop;
      // The whole cells that follow with the same history pass alike. A split equals no other.
      for (Cell* next = &cell + 1;
           whole && end - begin >= isa::block_bytes && (block + 1) % page_cells != 0 &&
           std::memcmp(next, &before, sizeof(Cell)) == 0;
           ++next, ++block, begin += isa::block_bytes) {
        *next = cell;
      }
    }
  });
}

bool BufferHazards::is_left_over(isa::Space space, std::uint64_t address) {
  LastAccess last = cell_at(space, address / isa::block_bytes).write;
  if (last.split) last = splits_[last.sequence][address % isa::block_bytes];
  return last.sequence != 0 && (last.site == site_ || sites_[last.site].reads);
}

inline BufferHazards::Cell& BufferHazards::cell_at(isa::Space space, std::uint64_t block) {
  auto& pages = pages_[static_cast<std::size_t>(space)];
  const std::size_t page = block / page_cells;
  if (page >= pages.size()) pages.resize(page + 1);
  if (!pages[page]) pages[page] = std::make_unique<Page>();
  return (*pages[page])[block % page_cells];
}

inline void BufferHazards::assign(LastAccess& last, LastAccess to) {
  if (last.split) free_splits_.push_back(last.sequence);
  last = to;
}

void BufferHazards::assign_bytes(LastAccess& last, std::uint64_t begin, std::uint64_t end,
                                 LastAccess to) {
  if (!last.split) {
    if (free_splits_.empty()) {
      free_splits_.push_back(static_cast<std::uint32_t>(splits_.size()));
      splits_.emplace_back();
    }
    splits_[free_splits_.back()].fill(last);
    last = {.sequence = free_splits_.back(), .split = 1};
    free_splits_.pop_back();
  }
  std::fill_n(splits_[last.sequence].begin() + begin % isa::block_bytes, end - begin, to);
}

}  // namespace npusim::check
