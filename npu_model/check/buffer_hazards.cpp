#include "npu_model/check/buffer_hazards.hpp"

#include "base/error.hpp"
#include "npu_model/core/block_launch.hpp"

namespace npusim::check {

using isa::Pipe;

void BufferHazards::begin_block() {
  first_ += static_cast<std::uint32_t>(witnesses_.size());
  witnesses_.clear();
}

void BufferHazards::access(const isa::Access& access, const HappensBefore& order) {
  std::vector<Cell>& cells = cells_[static_cast<std::size_t>(access.space)];
  const auto needed =
      static_cast<std::size_t>(ceil_div(access.address + access.span_bytes(), isa::block_bytes));
  if (cells.size() < needed) cells.resize(needed);
  const std::size_t pipe = isa::index_of(witnesses_.back().position.pipe);
  const std::uint32_t self = present();
  access.for_each_run([&](std::uint64_t address) {
    for_each_block(address, access.bytes, [&](std::uint64_t block, std::uint32_t mask) {
      Cell& cell = cells[block];
      const auto clashes = [&](Touch other) {
        return (other.bytes & mask) != 0 && other.witness >= first_ && other.witness != self;
      };
      if (clashes(cell.write)) require_order(cell.write, true, access, block, order);
      if (!access.write) return cell.reads[pipe].renew(self, mask);
      for (const Touch read : cell.reads) {
        if (clashes(read)) require_order(read, false, access, block, order);
      }
      cell.write.renew(self, mask);
    });
  });
}

void BufferHazards::require_order(Touch earlier, bool earlier_wrote, const isa::Access& access,
                                  std::uint64_t block, const HappensBefore& order) const {
  const Witness& other = witnesses_[earlier.witness - first_];
  const Pipe pipe = witnesses_.back().position.pipe;
  const bool same_pipe = other.position.pipe == pipe;
  // A pipeline reads before its later instructions write, and the matrix unit adds in order.
  if (same_pipe && (!earlier_wrote || pipe == Pipe::cube)) return;
  if (order.precedes(other.position, pipe)) return;
  const std::string remedy =
      same_pipe ? fmt::format("missing barrier on {}", isa::pipe_name(pipe))
                : fmt::format("missing flag between {} and {}", isa::pipe_name(other.position.pipe),
                              isa::pipe_name(pipe));
  fail("{}: this {} {} {:#x}, which {} at {} {}, and nothing orders the two", remedy,
       access.write ? "writes" : "reads", isa::space_name(access.space), block * isa::block_bytes,
       other.name, describe(other.where), earlier_wrote ? "writes" : "reads");
}

}  // namespace npusim::check
