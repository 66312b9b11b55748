#include "host_rt/caching_allocator.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "host_rt/internal/context.hpp"
#include "host_rt/internal/holes.hpp"

namespace npusim {
namespace {

std::int64_t taken_bytes(std::int64_t bytes) {
  return round_up(allocation_bytes(bytes), allocation_alignment_bytes);
}

}  // namespace

struct CachingAllocator::State : std::enable_shared_from_this<State> {
  explicit State(std::shared_ptr<host::Context> of)
      : context(std::move(of)), whole(context->tensor_heap->reserve_all()) {
    unused.give(whole.address(), whole.bytes());
  }

  // What a stream is left to do lapses with the allocator.
  void then(const Stream& stream, std::function<void()> call) {
    stream.then([alive = weak_from_this(), call = std::move(call)] {
      if (!alive.expired()) call();
    });
  }

  DeviceAddress find_room(std::uint32_t stream, std::int64_t bytes) {
    const std::int64_t taken = taken_bytes(bytes);
    if (const auto cached = released.at(stream).take_best_fit(taken)) return *cached;
    if (const auto fresh = unused.take_best_fit(taken)) return *fresh;
    context->queues.synchronize_all();
    for (host::Holes& holes : released) holes.give_all_to(unused);
    aside.give_all_to(unused);
    if (const auto pooled = unused.take_best_fit(taken)) return *pooled;
    fail(ErrorCode::out_of_device_memory,
         "no room for its {}, with {} of the {} of device memory in use{}", format_bytes(bytes),
         format_bytes(live_bytes), format_bytes(whole.bytes()),
         live_bytes + taken <= whole.bytes() ? " and the rest in smaller pieces" : "");
  }

  void free(const Storage& storage, const std::vector<Stream>& users, bool reusable) {
    const DeviceAddress address = storage.address();
    const std::int64_t taken = taken_bytes(storage.bytes());
    const std::uint32_t owner = owners.at(address);
    owners.erase(address);
    live_bytes -= taken;
    host::Holes& holes = reusable ? released.at(owner) : aside;
    const bool at_once = users.size() == 1 && users.front().index() == owner;
    if (at_once) holes.give(address, taken);
    const auto behind = std::make_shared<std::size_t>(users.size());
    for (const Stream& user : users) {
      then(user, [=, this, &holes] {
        if (--*behind > 0) return;
        context->device->memory().unmap(address);
        mapped.erase(address);
        if (!at_once) holes.give(address, taken);
      });
    }
  }

  std::shared_ptr<host::Context> context;
  Storage whole;
  host::Holes unused;
  host::Holes aside;
  std::array<host::Holes, abi::max_streams> released;
  std::map<DeviceAddress, std::uint32_t> owners;  // the stream of each storage not yet released
  std::set<DeviceAddress> mapped;
  std::int64_t live_bytes = 0;
  std::int64_t peak_bytes = 0;
};

CachingAllocator::CachingAllocator(Runtime& runtime)
    : state_(std::make_shared<State>(runtime.context_)) {}

CachingAllocator::~CachingAllocator() {
  for (const DeviceAddress address : state_->mapped) {
    state_->context->device->memory().unmap(address);
  }
}

Storage CachingAllocator::allocate(const Stream& stream, std::int64_t bytes) {
  State& state = *state_;
  host::Heap& heap = *state.context->tensor_heap;
  heap.check_size(bytes);
  const DeviceAddress address = state.find_room(stream.index(), bytes);
  state.owners[address] = stream.index();
  state.live_bytes += taken_bytes(bytes);
  state.peak_bytes = std::max(state.peak_bytes, state.live_bytes);
  state.then(stream, [&state, address, bytes] {
    state.context->device->memory().map(address, allocation_bytes(bytes), Contents::tensor);
    state.mapped.insert(address);
  });
  return heap.adopt(address, bytes, Contents::tensor, {});
}

void CachingAllocator::release(const Storage& storage, const std::vector<Stream>& users) {
  state_->free(storage, users, true);
}

void CachingAllocator::set_aside(const Storage& storage, const std::vector<Stream>& users) {
  state_->free(storage, users, false);
}

std::int64_t CachingAllocator::peak_bytes() const { return state_->peak_bytes; }

}  // namespace npusim
