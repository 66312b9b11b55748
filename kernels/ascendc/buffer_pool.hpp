// TPipe's placing of buffers, and the protocol of its queues. Numbers count from 1.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "kernels/ascendc/auto_sync.hpp"
#include "kernels/ascendc/include/npusim/calls.h"
#include "npu_model/isa/core.hpp"

namespace npusim::ascendc {

class Block;

class BufferPool {
 public:
  explicit BufferPool(Block& block) : block_(block) {}

  std::uint32_t open_pipe(void* object);
  void* latest_pipe() const { return pipes_.empty() ? nullptr : pipes_.back().object; }
  void empty_pipe(std::uint32_t pipe);
  std::uint32_t add_queue(std::uint32_t pipe, std::uint32_t buffers, std::uint64_t bytes,
                          std::int32_t depth);

  Piece whole_buffer(std::uint32_t queue);
  Piece allocate(std::uint32_t queue);
  void enqueue(std::uint32_t queue, std::uint32_t buffer, Route route);
  Piece dequeue(std::uint32_t queue, std::uint32_t buffer);
  void free(std::uint32_t buffer, Route route);
  void await_freed(std::uint32_t queue);
  std::int32_t count(std::uint32_t queue, Holding what);

  // Only a checked run minds. Buffer 0 is none, and has no end.
  bool ends_beyond(std::uint32_t buffer, std::uint64_t end) const;
  [[noreturn]] void refuse_overrun(std::string_view call, std::uint32_t buffer,
                                   std::uint64_t end) const;
  // Refuses a write, or a store's read, past the end of `named_buffer` or else of the buffer in
  // which it starts. The use of a freed buffer does harm only in a race, so it is remarked on.
  void note_use(const isa::Instruction& instruction, const Touch& touch);

  std::uint32_t named_buffer = 0;  // by the present call

 private:
  struct PipeObject {
    void* object = nullptr;
    std::uint64_t used_bytes = 0;
    std::vector<std::uint32_t> queues;
    std::vector<std::uint32_t> buffers;
  };
  struct Buffer {
    Piece piece;
    bool allocated = false;
    std::optional<isa::Flag> freed;  // what its next owner waits for
    isa::Where declared;
    isa::Where changed;
  };
  struct Entry {
    std::uint32_t buffer = 0;
    std::optional<isa::Flag> filled;
  };
  struct Queue {
    std::uint32_t first = 0;
    std::uint32_t buffers = 0;
    std::int32_t depth = 0;
    std::uint32_t next = 0;
    std::deque<Entry> entries;
  };

  Queue& queue_at(std::string_view call, std::uint32_t number);
  Buffer& buffer_at(std::string_view call, std::uint32_t number);
  std::uint32_t buffer_around(std::uint64_t address) const;
  std::optional<isa::Flag> announce(std::string_view call, Route route);
  void await(std::optional<isa::Flag>& flag);

  Block& block_;
  std::vector<PipeObject> pipes_;
  std::vector<Queue> queues_;
  std::vector<Buffer> buffers_;
  bool has_remarked_ = false;
};

}  // namespace npusim::ascendc
