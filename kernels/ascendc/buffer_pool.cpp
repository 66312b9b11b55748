#include "kernels/ascendc/buffer_pool.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "kernels/ascendc/block.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {
namespace {

constexpr std::size_t most_buffers = 64;

}  // namespace

BufferPool::Queue& BufferPool::queue_at(std::string_view call, std::uint32_t number) {
  if (number == 0 || number > queues_.size()) {
    block_.refuse(call, "InitBuffer has not given this queue or TBuf any memory");
  }
  return queues_[number - 1];
}

BufferPool::Buffer& BufferPool::buffer_at(std::string_view call, std::uint32_t number) {
  if (number == 0 || number > buffers_.size()) block_.refuse(call, "the tensor is from no queue");
  return buffers_[number - 1];
}

std::optional<isa::Flag> BufferPool::announce(std::string_view call, Route route) {
  if (route.from == Unit::none) return std::nullopt;
  const isa::Flag flag = block_.events.take(call, static_cast<isa::Pipe>(route.from),
                                            static_cast<isa::Pipe>(route.to));
  block_.events.set(call, flag);
  return flag;
}

void BufferPool::await(std::optional<isa::Flag>& flag) {
  if (!flag) return;
  block_.events.wait(*flag);
  block_.events.release(*flag);
  flag.reset();
}

std::uint32_t BufferPool::open_pipe(void* object) {
  pipes_.push_back({object});
  return pipes_.size();
}

void BufferPool::empty_pipe(std::uint32_t pipe) {
  PipeObject& emptied = pipes_.at(pipe - 1);
  for (const std::uint32_t queue : emptied.queues) await_freed(queue);
  emptied = {emptied.object};
}

std::uint32_t BufferPool::add_queue(std::uint32_t pipe, std::uint32_t buffers, std::uint64_t bytes,
                                    std::int32_t depth) {
  if (pipe == 0 || pipe > pipes_.size()) block_.refuse("InitBuffer", "this is no TPipe");
  PipeObject& owner = pipes_[pipe - 1];
  if (owner.buffers.size() + buffers > most_buffers) {
    block_.refuse("InitBuffer", "a TPipe has at most {} buffers", most_buffers);
  }
  queues_.push_back({static_cast<std::uint32_t>(buffers_.size() + 1), buffers, depth});
  owner.queues.push_back(queues_.size());
  const auto each = static_cast<std::uint32_t>(round_up(bytes, isa::block_bytes));
  for (std::uint32_t i = 0; i < buffers; ++i, owner.used_bytes += each) {
    const auto address = static_cast<std::uint32_t>(std::min<std::uint64_t>(owner.used_bytes, gib));
    owner.buffers.push_back(buffers_.size() + 1);
    buffers_.push_back({.piece = {address, each, owner.buffers.back()}, .declared = block_.where});
  }
  // Nothing goes wrong until an instruction reaches there.
  if (std::cmp_greater(owner.used_bytes, block_.core.chip().ub_kib * kib)) {
    block_.core.remark(fmt::format("with InitBuffer at {}, the buffers take {} bytes",
                                   describe(block_.where), owner.used_bytes));
  }
  return queues_.size();
}

Piece BufferPool::whole_buffer(std::uint32_t queue) {
  return buffer_at("Get", queue_at("Get", queue).first).piece;
}

Piece BufferPool::allocate(std::uint32_t queue) {
  Queue& from = queue_at("AllocTensor", queue);
  for (std::uint32_t tried = 0; tried < from.buffers; ++tried) {
    Buffer& buffer = buffers_[from.first - 1 + from.next];
    from.next = (from.next + 1) % from.buffers;
    if (buffer.allocated) continue;
    await(buffer.freed);
    buffer.allocated = true;
    buffer.changed = block_.where;
    return buffer.piece;
  }
  if (from.buffers == 0) block_.refuse("AllocTensor", "InitBuffer gave the queue no buffer");
  const Buffer& held = buffers_[from.first - 1 + from.next];
  block_.refuse("AllocTensor",
                "the queue can never give a tensor: it has {} from {}, and no FreeTensor has come "
                "since the AllocTensor at {}",
                counted(from.buffers, "buffer"), describe(held.declared), describe(held.changed));
}

void BufferPool::enqueue(std::uint32_t queue, std::uint32_t buffer, Route route) {
  Queue& into = queue_at("EnQue", queue);
  buffer_at("EnQue", buffer);
  if (into.depth > 0 && std::ssize(into.entries) == into.depth) {
    block_.refuse("EnQue", "the queue is full: its depth is {}, and no DeQue has come", into.depth);
  }
  into.entries.push_back({buffer, announce("EnQue", route)});
}

Piece BufferPool::dequeue(std::uint32_t queue, std::uint32_t buffer) {
  std::deque<Entry>& entries = queue_at("DeQue", queue).entries;
  const auto found =
      buffer == 0 ? entries.begin() : std::ranges::find(entries, buffer, &Entry::buffer);
  if (found == entries.end()) {
    block_.refuse("DeQue", "the queue can never give a tensor: no EnQue has put one in");
  }
  Entry entry = *found;
  entries.erase(found);
  await(entry.filled);
  return buffers_[entry.buffer - 1].piece;
}

void BufferPool::free(std::uint32_t buffer, Route route) {
  Buffer& freed = buffer_at("FreeTensor", buffer);
  if (freed.freed) {
    block_.refuse("FreeTensor", "the buffer was already freed at {}", describe(freed.changed));
  }
  freed.freed = announce("FreeTensor", route);
  freed.allocated = false;
  freed.changed = block_.where;
}

void BufferPool::await_freed(std::uint32_t queue) {
  const Queue& of = queue_at("FreeAllEvent", queue);
  for (std::uint32_t i = 0; i < of.buffers; ++i) await(buffers_[of.first - 1 + i].freed);
}

std::int32_t BufferPool::count(std::uint32_t queue, Holding what) {
  const Queue& of = queue_at("HasTensorInQue", queue);
  const auto queued = static_cast<std::int32_t>(of.entries.size());
  switch (what) {
    case Holding::queued: return queued;
    case Holding::vacant_places: return of.depth - queued;
    case Holding::free_buffers: break;
  }
  return static_cast<std::int32_t>(std::ranges::count(
      std::span(buffers_).subspan(of.first - 1, of.buffers), false, &Buffer::allocated));
}

bool BufferPool::ends_beyond(std::uint32_t buffer, std::uint64_t end) const {
  if (buffer == 0 || buffer > buffers_.size() || !block_.core.is_checked()) return false;
  const Piece& piece = buffers_[buffer - 1].piece;
  return end > std::uint64_t{piece.address} + piece.bytes;
}

void BufferPool::refuse_overrun(std::string_view call, std::uint32_t buffer,
                                std::uint64_t end) const {
  const Buffer& of = buffers_[buffer - 1];
  block_.refuse(call, "this reaches {} bytes past the end of the buffer of {} bytes from {}",
                end - of.piece.address - of.piece.bytes, of.piece.bytes, describe(of.declared));
}

std::uint32_t BufferPool::buffer_around(std::uint64_t address) const {
  const auto in_use = [](const PipeObject& pipe) { return !pipe.buffers.empty(); };
  // The buffers of two TPipes overlap, so an address does not tell which is meant.
  if (std::ranges::count_if(pipes_, in_use) != 1) return 0;
  for (const std::uint32_t number : std::ranges::find_if(pipes_, in_use)->buffers) {
    const Piece& piece = buffers_[number - 1].piece;
    if (address < std::uint64_t{piece.address} + piece.bytes) return number;
  }
  return 0;
}

void BufferPool::note_use(const isa::Instruction& instruction, const Touch& touch) {
  if (!block_.core.is_checked()) return;
  const std::uint32_t around = buffer_around(touch.range.begin);
  if (touch.writes || std::holds_alternative<isa::Store>(instruction)) {
    const std::uint32_t meant = named_buffer != 0 ? named_buffer : around;
    if (ends_beyond(meant, touch.range.end)) {
      refuse_overrun(isa::describe(instruction), meant, touch.range.end);
    }
  }
  if (around == 0 || !buffers_[around - 1].freed || std::exchange(has_remarked_, true)) return;
  block_.core.remark(fmt::format("a buffer is freed early: {} uses it after FreeTensor at {}",
                                 describe(block_.where), describe(buffers_[around - 1].changed)));
}

}  // namespace npusim::ascendc
