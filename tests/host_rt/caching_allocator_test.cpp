// Memory that passes from tensor to tensor in the order of a stream, and Stream::then.
#include "host_rt/caching_allocator.hpp"

#include <gtest/gtest.h>

#include "tests/host_rt/runtime_support.hpp"

namespace npusim {
namespace {

class Caching : public testing::Test {
 protected:
  // Takes some 40 us, so the host gets well ahead of it.
  static void queue_upload(const Stream& stream, const Storage& into) {
    stream.copy(into, Storage::unbacked(into.bytes()));
  }

  Runtime runtime_{small_runtime_chip()};
  Stream first_ = runtime_.stream();
  Stream second_ = runtime_.create_stream();
  CachingAllocator allocator_{runtime_};
};

TEST_F(Caching, ThenIsCalledAsTheLastTaskIsRetiredAndTakesNoTime) {
  std::vector<Cycles> times;
  const auto note = [&] { times.push_back(runtime_.now()); };
  first_.then(note);
  EXPECT_THAT(times, testing::ElementsAre(0));
  const Storage storage = allocator_.allocate(first_, mib);
  queue_upload(first_, storage);
  first_.then(note);
  queue_upload(first_, storage);
  EXPECT_EQ(times.size(), 1);
  runtime_.synchronize();
  const std::vector<Launch> launches = runtime_.take_launches();
  const Chip& chip = runtime_.chip();
  const Cycles access = chip.cycles_in_ns(chip.firmware_register_ns);
  const Cycles retired =
      launches.at(0).record.end + chip.cycles_in_ns(chip.firmware_interrupt_ns) + 2 * access;
  EXPECT_THAT(times, testing::ElementsAre(0, retired));
  EXPECT_EQ(launches.at(1).record.taken,
            retired + 5 * access + chip.cycles_in_ns(chip.firmware_fetch_ns));
}

TEST_F(Caching, AStreamGetsItsMemoryBackWhileTheTasksAreStillQueued) {
  const Storage storage = allocator_.allocate(first_, mib);
  queue_upload(first_, storage);
  allocator_.release(storage, {first_});
  EXPECT_NE(allocator_.allocate(second_, mib).address(), storage.address());
  const Storage again = allocator_.allocate(first_, mib / 2);
  EXPECT_EQ(again.address(), storage.address());
  EXPECT_FALSE(first_.idle());
  // Each has its own bounds in its turn.
  runtime_.synchronize();
  std::array<std::byte, 64> bytes{};
  EXPECT_REFUSED(storage.read(mib - 64, bytes), "outside every allocation");
}

TEST_F(Caching, WhatAnotherStreamUsesComesBackOnlyWhenThatIsDone) {
  const Storage storage = allocator_.allocate(first_, mib);
  queue_upload(second_, storage);
  allocator_.release(storage, {first_, second_});
  EXPECT_NE(allocator_.allocate(first_, mib).address(), storage.address());
  runtime_.synchronize();
  EXPECT_EQ(allocator_.allocate(first_, mib).address(), storage.address());
}

TEST_F(Caching, TakesTheSmallestPieceThatFits) {
  std::vector<Storage> held;
  for (const std::int64_t bytes : {4 * mib, kib, 2 * mib, kib}) {
    held.push_back(allocator_.allocate(first_, bytes));
  }
  allocator_.release(held[0], {first_});
  allocator_.release(held[2], {first_});
  EXPECT_EQ(allocator_.allocate(first_, mib).address(), held[2].address());
}

TEST_F(Caching, PoolsAllFreeMemoryBeforeItGivesUp) {
  const std::int64_t third = tensor_memory_bytes(runtime_.chip()) / 3 - mib;
  const Storage weights = allocator_.allocate(first_, third);
  const Storage other = allocator_.allocate(second_, third);
  allocator_.set_aside(weights, {first_});
  EXPECT_NE(allocator_.allocate(first_, third).address(), weights.address());
  allocator_.release(other, {second_});
  EXPECT_EQ(allocator_.allocate(first_, 2 * third).address(), weights.address());
  EXPECT_REFUSED(allocator_.allocate(first_, third), ErrorCode::out_of_device_memory, "no room");
}

}  // namespace
}  // namespace npusim
