// Device memory that passes from tensor to tensor in the order of a stream, as it does under
// PyTorch: the host may hand it out again while the tasks that use it are still queued.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "host_rt/runtime.hpp"

namespace npusim {

// It takes all tensor memory of the Runtime, which must hold none, until it is destroyed. By then
// the streams must be idle, or never run on. A storage has bytes, and bounds, from the point in the
// stream at which it was allocated to that at which it was released.
class CachingAllocator {
 public:
  explicit CachingAllocator(Runtime& runtime);
  ~CachingAllocator();
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;

  // The smallest piece that fits of what the stream has released, or else unused memory. If there
  // is neither, it waits for all streams and pools all that is free before it throws.
  Storage allocate(const Stream& stream, std::int64_t bytes);

  // The tasks queued so far on `users` are the last to use it. Its own stream may have it again at
  // once if no other is among them, and otherwise when they have all got this far.
  void release(const Storage& storage, const std::vector<Stream>& users);
  // Likewise, but it is handed out again only when memory runs short.
  void set_aside(const Storage& storage, const std::vector<Stream>& users);

  // The most that was allocated and not released.
  std::int64_t peak_bytes() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace npusim
