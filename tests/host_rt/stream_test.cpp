// Device memory, copies, streams, events and faults.
#include <set>

#include "host_rt/transfer.hpp"
#include "npu_model/firmware/registers.hpp"
#include "tests/host_rt/runtime_support.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Never reuses an address, and runs out after `budget` allocations.
struct CountingAllocator : Allocator {
  std::optional<DeviceAddress> allocate(std::int64_t bytes) override {
    if (budget-- <= 0) return std::nullopt;
    sizes.push_back(bytes);
    const DeviceAddress address = std::exchange(next, next + round_up(bytes, mib));
    live.insert(address);
    return address;
  }
  void release(DeviceAddress address) noexcept override { live.erase(address); }

  int budget = 100;
  DeviceAddress next = abi::memory_base + mib;
  std::vector<std::int64_t> sizes;
  std::set<DeviceAddress> live;
};

class DeviceAllocation : public testing::Test {
 protected:
  std::shared_ptr<CountingAllocator> allocator = std::make_shared<CountingAllocator>();
  Runtime runtime{small_runtime_chip(), {.allocator = allocator}};
};

TEST_F(DeviceAllocation, TheCallersAllocatorIsAskedForWholeBlocksAndASpare) {
  EXPECT_EQ(runtime.allocate(0).address(), abi::memory_base + mib);
  for (const std::int64_t bytes : {1, 32, 33}) runtime.allocate(bytes);
  EXPECT_THAT(allocator->sizes, ElementsAre(32, 64, 64, 96));
  EXPECT_THAT(allocator->live, IsEmpty());
}

TEST_F(DeviceAllocation, RunningOutNamesTheTensorAndLeaksNothing) {
  allocator->budget = 2;
  const std::vector tensors{host_ints({4}), host_ints({5}), host_ints({6})};
  EXPECT_REFUSED(upload(runtime.stream(), tensors), ErrorCode::out_of_device_memory,
                 "tensor 2 (int32[6]");
  EXPECT_THAT(allocator->live, IsEmpty());
  EXPECT_TRUE(runtime.stream().idle());
}

TEST_F(DeviceAllocation, AMisalignedAddressIsGivenBack) {
  allocator->next = abi::memory_base + 64;
  EXPECT_REFUSED(runtime.allocate(8), "multiple of 512");
  EXPECT_THAT(allocator->live, IsEmpty());
}

class Streams : public RuntimeFixture {
 protected:
  static constexpr Cycles long_cycles = 200000;

  Streams() {
    const auto work = [](isa::Core& core) { core.scalar_work(long_cycles); };
    add_kernel("OneCore", 1, work);
    add_kernel("AllCores", runtime.chip().vector_cores, work);
  }

  // The cycles that two tasks ran side by side; negative for a gap between them.
  Cycles overlap() {
    runtime.synchronize();
    const std::vector<Launch> both = runtime.take_launches();
    return both.at(0).record.end - both.at(1).record.start;
  }

  Stream first = runtime.stream();
  Stream second = runtime.create_stream();
};

TEST_F(Streams, FreedMemoryIsJoinedAndUsedAgain) {
  const std::int64_t all = tensor_memory_bytes(runtime.chip());
  std::vector parts{runtime.allocate(100), runtime.allocate(all / 2), runtime.allocate(100)};
  EXPECT_EQ(parts[1].address(), parts[0].address() + 512);
  EXPECT_REFUSED(runtime.allocate(all / 2), ErrorCode::out_of_device_memory, "memory");
  for (const int index : {0, 2, 1}) parts[index] = {};
  EXPECT_EQ(runtime.allocate(all - 32).address(), abi::memory_base);
  EXPECT_REFUSED(runtime.allocate(1LL << 62), ErrorCode::out_of_device_memory, "memory");
}

TEST_F(Streams, AllocationWaitsForMemoryThatOnlyATaskHolds) {
  const std::int64_t most = tensor_memory_bytes(runtime.chip()) / 4 * 3;
  first.copy(runtime.allocate(most), Storage::on_host(64));
  EXPECT_TRUE(runtime.allocate(most));
  EXPECT_TRUE(first.idle());
}

TEST_F(Streams, ADeviceTensorOutlivesItsRuntimeAndClonesOnTheDevice) {
  const Tensor tensor = [] {
    Runtime gone(small_runtime_chip());
    return device_ints(gone, {3});
  }();
  const Tensor clone = tensor.clone();
  EXPECT_NE(clone.storage().address(), tensor.storage().address());
  EXPECT_EQ(clone.values<std::int32_t>(), counting(3));
  EXPECT_REFUSED(first.copy(Storage::on_host(12), tensor.storage()), "another Runtime");
}

TEST_F(Streams, AdoptedStorageOutlivesTheTasksThatUseIt) {
  std::vector<std::byte> bytes(64);
  const Storage pool = runtime.allocate(64);
  int deleted = 0;
  first.copy(runtime.adopt(pool.address(), 64, [&] { ++deleted; }),
             Storage::adopt(bytes, [&] { ++deleted; }));
  EXPECT_EQ(deleted, 0);
  first.synchronize();
  EXPECT_EQ(deleted, 2);
}

TEST_F(Streams, ACopyOfBorrowedMemoryIsDoneWhenTheCallReturns) {
  std::vector<std::byte> bytes(64);
  first.copy(runtime.allocate(64), Storage::borrow(bytes));
  EXPECT_TRUE(first.idle());
}

TEST_F(Streams, BlockingCopiesGoInEveryDirectionAndTakeTime) {
  const Tensor start = host_ints({100});
  const std::vector path{start.storage(), Storage::on_host(400), runtime.allocate(400),
                         runtime.allocate(400), Storage::on_host(400)};
  for (std::size_t hop = 1; hop < path.size(); ++hop) runtime.copy(path[hop], path[hop - 1]);
  EXPECT_EQ(start.with_storage(path.back()).values<std::int32_t>(), counting(100));
  std::vector<std::string> names;
  for (const Launch& launch : runtime.take_launches()) {
    names.push_back(launch.info.name);
    EXPECT_GT(launch.record.duration(), 0);
  }
  EXPECT_THAT(names, ElementsAre("HostCopy", "Upload", "DeviceCopy", "Download"));
}

TEST_F(Streams, ABlockingCopyDoesNotWaitForStreams) {
  queue(first, "OneCore");
  runtime.copy(runtime.allocate(64), Storage::on_host(64));
  EXPECT_FALSE(first.idle());
}

TEST_F(Streams, CopiesAreChecked) {
  const Storage device = runtime.allocate(64);
  EXPECT_REFUSED(first.copy(device, Storage::on_host(65)), ErrorCode::runtime_parameter_invalid,
                 "exceeds its destination of 64");
  EXPECT_REFUSED(first.copy({}, device), ErrorCode::invalid_parameter, "no destination");
  EXPECT_REFUSED(first.copy(device.slice(8, 32), device.slice(0, 32)), "overlap");
  EXPECT_REFUSED(first.copy(Storage::on_host(8), Storage::on_host(8)), ErrorCode::not_supported,
                 "Runtime::copy");
  first.copy({}, Storage::on_host(0));
  first.copy(device, device);
  EXPECT_EQ(runtime.now(), 0);
}

TEST_F(Streams, UnbackedHostMemoryTakesAsLongAsRealMemory) {
  const auto cycles = [&](const Storage& host) {
    runtime.reset();
    runtime.copy(runtime.allocate(mib), host);
    return runtime.now();
  };
  EXPECT_EQ(cycles(Storage::unbacked(mib)), cycles(Storage::on_host(mib)));
}

TEST_F(Streams, UploadsTravelAsOneBatchAndComeBackAligned) {
  const Tensor text = Tensor::on_host({.dtype = DType::string}, std::vector<char>{'h', 'i', '!'});
  const Tensor view = host_ints({9}).with_view({{2}, {1}, 3});
  const std::vector<Tensor> there = upload(first, {view, host_ints({0}), text});
  const std::vector<Tensor> back = download(first, there);
  first.synchronize();
  const std::vector<Launch> launches = runtime.take_launches();
  ASSERT_EQ(launches.size(), 3);
  EXPECT_EQ(launches[0].record.kind, abi::TaskKind::batched_copy);
  EXPECT_EQ(there[1].descriptor().placement, Placement::device);
  EXPECT_THAT(back[0].values<std::int32_t>(), ElementsAre(3, 4));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(back[0].storage().host_bytes().data()) % 64, 0);
  EXPECT_FALSE(back[1].storage());
  EXPECT_THAT(back[2].values<char>(), ElementsAre('h', 'i', '!'));
}

std::vector<abi::TaskKind> upload_kinds(Runtime runtime, const std::vector<Tensor>& tensors) {
  const std::vector<Tensor> uploaded = upload(runtime.stream(), tensors);
  runtime.synchronize();
  EXPECT_EQ(uploaded.back().values<std::int32_t>(), tensors.back().values<std::int32_t>());
  std::vector<abi::TaskKind> kinds;
  for (const Launch& launch : runtime.take_launches()) kinds.push_back(launch.record.kind);
  return kinds;
}

TEST(Uploads, FallBackToPlainCopies) {
  constexpr abi::TaskKind plain = abi::TaskKind::copy;
  const std::vector two{host_ints({3}), host_ints({4})};
  EXPECT_THAT(upload_kinds(Runtime(small_runtime_chip()), {host_ints({0}), host_ints({3})}),
              ElementsAre(plain));
  EXPECT_THAT(upload_kinds(Runtime(small_runtime_chip(), {.batch_uploads = false}), two),
              ElementsAre(plain, plain));
  EXPECT_THAT(upload_kinds(Runtime(small_runtime_chip("910a")), two), ElementsAre(plain, plain));
  EXPECT_THAT(upload_kinds(Runtime(small_runtime_chip()), std::vector(4097, host_ints({1}, 5))),
              ElementsAre(abi::TaskKind::batched_copy, plain));
}

TEST_F(Streams, ABadBatchNamesItsItem) {
  const Storage device = runtime.allocate(8);
  const Transfer up{device, Storage::on_host(8)};
  EXPECT_REFUSED(first.copy_batch(std::vector{up, {device, Storage::on_host(9)}}),
                 ErrorCode::invalid_parameter, "item 1 of the batch: a copy of 9 bytes");
  EXPECT_REFUSED(first.copy_batch(std::vector{up, up, {up.src, device}}), "item 2");
  EXPECT_REFUSED(first.copy_batch(std::vector(4097, up)), ErrorCode::runtime_parameter_invalid,
                 "4096");
  EXPECT_REFUSED(first.copy_batch({}), "at least one");
  EXPECT_REFUSED(Runtime(small_runtime_chip("910a")).stream().copy_batch(std::vector{up}),
                 ErrorCode::not_supported, "910a");
  EXPECT_REFUSED(upload(first, {host_ints({1}), device_ints(runtime, {2})}), "tensor 1");
  EXPECT_EQ(runtime.now(), 0);
}

TEST_F(Streams, DescriptorsCanBeFetchedAlone) {
  const Tensor view = device_ints(runtime, {2, 3}).with_view({{3, 2}, {1, 3}});
  const Tensor fetched = download(first, {view}, Fetch::descriptors).front();
  EXPECT_EQ(fetched.view(), view.view());
  EXPECT_EQ(fetched.descriptor().placement, Placement::host);
  EXPECT_FALSE(fetched.storage());
  EXPECT_EQ(runtime.now(), 0);
}

TEST_F(Streams, TasksOfOneStreamRunInOrder) {
  queue(first, "OneCore");
  queue(first, "OneCore");
  EXPECT_LE(overlap(), 0);
}

TEST_F(Streams, KernelsOfTwoStreamsOverlapWhileCoresAreFree) {
  queue(first, "OneCore");
  queue(second, "OneCore");
  EXPECT_GT(overlap(), long_cycles / 2);
  EXPECT_LT(runtime.now(), long_cycles * 3 / 2);
  runtime.reset();
  queue(first, "AllCores");
  queue(second, "AllCores");
  runtime.synchronize();
  EXPECT_GT(runtime.now(), 2 * long_cycles);
}

TEST_F(Streams, KernelsOfTwoStreamsContendForMemory) {
  Chip chip = small_runtime_chip();
  chip.hbm_gb_per_s = 100;
  chip.host_tiling_us = chip.host_launch_us = 1;  // so that the two start together
  runtime = Runtime(chip, {.device = {.timing_only = true}});
  add_kernel(
      {.name = "Read",
       .variants = {{.vector =
                         [](isa::Core& core) {
                           for (std::int64_t at = 0; at < 8 * mib; at += 8 * kib) {
                             core.issue(isa::Load{0, core.argument(0) + at, {.bytes = 8 * kib}});
                           }
                         }}}},
      tiled_as({}));
  const auto cycles = [&](const std::vector<Stream>& streams) {
    runtime.reset();
    for (const Stream& stream : streams) {
      queue(stream, "Read", {operand(runtime.tensor({.dtype = DType::uint8, .shape = {8 * mib}}))});
    }
    runtime.synchronize();
    return runtime.take_launches().front().record.duration();
  };
  const Cycles alone = cycles({runtime.stream()});
  EXPECT_GT(cycles({runtime.stream(), runtime.create_stream()}), alone * 3 / 2);
}

TEST_F(Streams, ACopyOverlapsAKernel) {
  queue(first, "AllCores");
  second.copy(runtime.allocate(kib), Storage::on_host(kib));
  runtime.synchronize();
  EXPECT_THAT(launch_names(runtime), ElementsAre("Upload", "AllCores"));
}

TEST_F(Streams, AnEventOrdersTwoStreams) {
  queue(first, "OneCore");
  second.wait(first.record());
  queue(second, "OneCore");
  EXPECT_LE(overlap(), 0);
}

TEST_F(Streams, EventsMeasureTime) {
  queue(first, "OneCore");
  const Event start = first.record();
  queue(first, "OneCore");
  const Event end = first.record();
  EXPECT_REFUSED(end.time(), "not been reached");
  start.synchronize();
  EXPECT_FALSE(end.reached());
  end.synchronize();
  const double kernel_us = runtime.chip().to_us(runtime.take_launches().back().record.duration());
  EXPECT_NEAR(end.us_since(start), kernel_us, 2);
}

TEST_F(Streams, AResetDropsEventsThatWereNotReached) {
  const Event reached = first.record();
  queue(first, "OneCore");
  const Event dropped = first.record();
  runtime.reset();
  second.wait(reached);
  EXPECT_TRUE(second.idle());
  EXPECT_REFUSED(second.wait(dropped), "reset dropped");
  EXPECT_REFUSED(second.record().us_since(reached), "share no clock");
}

TEST_F(Streams, AFullRingHoldsTheHostBack) {
  Chip chip = small_runtime_chip();
  chip.firmware_ring_depth = 4;
  runtime = Runtime(chip);
  for (int task = 0; task < 3; ++task) queue(runtime.stream(), "OneCore");
  EXPECT_LT(runtime.now(), long_cycles);
  for (int task = 3; task < 10; ++task) queue(runtime.stream(), "OneCore");
  EXPECT_GT(runtime.now(), 7 * long_cycles);
  runtime.synchronize();
  EXPECT_EQ(runtime.take_launches().size(), 10);
}

TEST_F(Streams, KeepTheirPriorityAcrossAResetAndDoNotHandItOn) {
  const auto order_beside_priority_3 = [&](const Stream& stream) {
    const Stream middle = runtime.create_stream(3);
    for (const Stream& each : {first, middle, stream}) queue(each, "AllCores");
    runtime.synchronize();
    return runtime.take_launches().back().record.stream == stream.index() ? "last" : "ahead";
  };
  {
    const Stream low = runtime.create_stream(7);
    runtime.reset();
    EXPECT_STREQ(order_beside_priority_3(low), "last");
  }
  EXPECT_STREQ(order_beside_priority_3(runtime.create_stream()), "ahead");
  for (const int wrong : {-1, 8}) {
    EXPECT_REFUSED(runtime.create_stream(wrong), ErrorCode::runtime_parameter_invalid, "to 7");
  }
}

TEST_F(Streams, RunOutAndAreUsedAgain) {
  std::vector<Stream> all{first, second};
  while (all.size() < abi::max_streams - 1) all.push_back(runtime.create_stream());
  EXPECT_REFUSED(runtime.create_stream(), ErrorCode{207008}, "all 31 streams");
  all.pop_back();
  EXPECT_EQ(runtime.create_stream().index(), 30);
}

TEST_F(Streams, AFaultReachesTheCallerAndAResetRestoresEveryCycle) {
  add_kernel("Misaligned", 2, [](isa::Core& core) {
    core.issue(isa::Duplicate{.dst = {.address = 3}, .lanes = isa::Lanes::counted(8)});
  });
  add_kernel("Stuck", 2,
             [](isa::Core& core) { core.wait_flag(isa::Pipe::mte2, isa::Pipe::vector, 0); });
  const auto clean_run = [&] {
    runtime.reset();
    Executor move(runtime);
    const Tensor moved = move.keep(move.run(op::TensorMove{{999}}, {device_ints(runtime, {999})}));
    finish(move);
    EXPECT_EQ(moved.values<std::int32_t>(), counting(999));
    return std::pair(runtime.now(), moved.storage().address());
  };
  const auto at_first = clean_run();

  queue(second, "Misaligned");
  EXPECT_REFUSED(second.synchronize(), ErrorCode::vector_core_exception, "Misaligned");
  EXPECT_REFUSED(queue(first, "OneCore"), ErrorCode::vector_core_exception, "Misaligned");
  EXPECT_EQ(clean_run(), at_first);

  queue(first, "Stuck");
  EXPECT_REFUSED(runtime.synchronize(), ErrorCode::vector_core_timeout, "Stuck");
  EXPECT_EQ(clean_run(), at_first);
}

TEST_F(Streams, AFirmwaresFaultReachesTheCallerEvenIfItNamesAnUnusedStream) {
  struct Confused {
    explicit Confused(firmware::Registers& its) : registers(its) {}
    void service() { registers.write(firmware::Register::take, 5); }
    firmware::Registers& registers;
  };
  runtime = Runtime(small_runtime_chip(), {.device = {.firmware = firmware_of<Confused>("mine")}});
  queue(runtime.stream(), "OneCore");
  EXPECT_REFUSED(runtime.synchronize(), ErrorCode::firmware_error, "stream 5, which has no task");
}

struct HostCallSink : TraceSink {
  void slice(const TraceSlice& call) override {
    if (lane(call.lane).group == "Host") calls.emplace_back(call.name, call.end - call.start);
  }
  std::vector<std::pair<std::string, Cycles>> calls;
};

TEST_F(Streams, HostCallsCostTheirParametersAndFillTheirLane) {
  HostCallSink sink;
  runtime.attach(&sink);
  executor.contiguous(device_ints(runtime, {4, 4}).with_view({{4, 4}, {1, 4}}),
                      find_planner("cann"));
  finish(executor);
  runtime.attach(nullptr);
  const Chip& chip = runtime.chip();
  const auto call = [&](const std::string& name, double us) {
    return std::pair(name, chip.cycles_in_ns(us * 1000));
  };
  ASSERT_THAT(sink.calls, ElementsAre(call("Plan with cann", chip.host_plan_us),
                                      call("Tile Transpose", chip.host_tiling_us),
                                      call("Launch Transpose", chip.host_launch_us),
                                      testing::Key("Synchronize")));
  // The firmware enters its handler, and makes three accesses before the one that calls the host.
  EXPECT_NEAR(
      chip.to_us(runtime.now() - runtime.take_launches().front().record.end),
      (chip.firmware_interrupt_ns + 3 * chip.firmware_register_ns) / 1000 + chip.host_sync_us,
      0.001);
}

}  // namespace
}  // namespace npusim
