// An executor's intermediate buffers, and their places in its workspace.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "host_rt/internal/call_cache.hpp"

namespace npusim::host {

// Calls `visit` with each buffer that the call reads or writes.
template <class Call, class Visit>
void for_each_buffer(Call& call, Visit visit) {
  for (auto& input : call.inputs) visit(input.buffer);
  for (auto& output : call.outputs) visit(output.buffer);
  for (auto& workspace : call.workspaces) visit(workspace);
}

class Workspace {
 public:
  struct Layout {
    std::map<const Allocation*, std::int64_t> offsets;
    std::int64_t bytes = 0;
  };

  Storage add(std::int64_t bytes);
  // The whole of the buffer that `part` belongs to. Throws for one of another executor.
  const Storage& whole(const Storage& part) const;

  // The buffer that `part` belongs to will lie at `home`, and not in the workspace.
  void move_out(const Storage& part, Storage home);
  // Where the storage has been moved out to; if it has not, itself.
  Storage resolve(const Storage& storage) const;

  // Buffers share bytes unless some call lies within the lifetimes of both.
  Layout lay_out(std::span<const KernelCall> calls) const;
  // The storage's final place, given the workspace's memory.
  Storage place(const Storage& storage, const Layout& layout, const Storage& memory) const;
  // What lies between the end of each of the call's buffers and the next buffer's place.
  std::vector<SpareBytes> spare_bytes(const KernelCall& call, const Layout& layout,
                                      const Storage& memory, const Chip& chip) const;

 private:
  struct Buffer {
    Storage whole;
    Storage home;
  };

  const Buffer& buffer(const Storage& part) const;

  std::map<const Allocation*, Buffer> buffers_;
};

}  // namespace npusim::host
