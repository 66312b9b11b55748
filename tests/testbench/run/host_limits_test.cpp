// The host's limits, read from a made-up /proc and /sys, and what happens at them.
#include "testbench/run/host_limits.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>

#include "base/error.hpp"
#include "host_rt/executor.hpp"
#include "host_rt/kernel_table.hpp"
#include "testbench/run/runner.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {
namespace {

class MadeUpHost : public ::testing::Test {
 protected:
  MadeUpHost() { put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n"); }

  void put(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  ScratchFolder root;
};

TEST_F(MadeUpHost, WithoutGroupsHasItsAvailableMemory) {
  EXPECT_EQ(free_host_bytes(root.path()), 8000 * kib);
  EXPECT_EQ(processor_quota(root.path()), no_host_limit);
}

TEST_F(MadeUpHost, Version2TakesTheTightestGroupAbove) {
  put("proc/self/cgroup", "0::/job/step\n");
  put("proc/self/mountinfo", "30 2 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\nshmem 200\n");
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  put("sys/fs/cgroup/other/memory.max", "1\n");
  EXPECT_EQ(free_host_bytes(root.path()), 3800);
  EXPECT_EQ(processor_quota(root.path()), 3);
}

TEST_F(MadeUpHost, Version1FindsEachControllersOwnTree) {
  put("proc/self/cgroup", "5:cpuset:/\n4:memory:/slurm/job\n2:cpu,cpuacct:/batch\n0::/\n");
  put("proc/self/mountinfo",
      "31 2 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 2 0:28 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "33 2 0:29 / /cg/memory rw - cgroup cgroup rw,memory\n");
  put("cg/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
  put("cg/memory/slurm/memory.limit_in_bytes", "7000\n");
  put("cg/memory/slurm/memory.stat", "rss 5\ntotal_cache 4000\ntotal_rss 1000\n");
  put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  put("cg/cpu,cpuacct/batch/cpu.cfs_quota_us", "20000\n");
  put("cg/cpu,cpuacct/batch/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(free_host_bytes(root.path()), 6000);
  EXPECT_EQ(processor_quota(root.path()), 1);
}

TEST_F(MadeUpHost, AContainerSeesItsGroupAsTheTop) {
  put("proc/self/cgroup", "4:memory:/pods/a\\x2db\n");
  put("proc/self/mountinfo",
      "33 2 0:29 /pods/a\\134x2db /sys/fs/cgroup/memory ro master:9 - cgroup cgroup rw,memory\n"
      "34 2 0:29 /pods/other /other ro - cgroup cgroup rw,memory\n");
  put("other/memory.limit_in_bytes", "1\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(free_host_bytes(root.path()), 4096);
  put("sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit 3000\ntotal_rss 100\n");
  EXPECT_EQ(free_host_bytes(root.path()), 2900);
}

#ifndef __SANITIZE_ADDRESS__  // which cannot work under these limits

// Leaves this process so many more bytes to map, while it lives.
class RoomToMap {
 public:
  RoomToMap(decltype(RLIMIT_AS) resource, std::int64_t bytes) : resource_(resource) {
    getrlimit(resource, &before_);
    rlimit lowered{.rlim_cur = std::min<rlim_t>(before_.rlim_cur, 1024 * gib),
                   .rlim_max = before_.rlim_max};
    setrlimit(resource, &lowered);
    lowered.rlim_cur -= mappable_bytes() - bytes;
    setrlimit(resource, &lowered);
  }
  ~RoomToMap() { setrlimit(resource_, &before_); }
  RoomToMap(const RoomToMap&) = delete;
  RoomToMap& operator=(const RoomToMap&) = delete;

 private:
  decltype(RLIMIT_AS) resource_;
  rlimit before_{};
};

Case moving(std::int64_t bytes) { return {.job = Step{op::TensorMove{{bytes}}, DType::uint8}}; }

TEST(HostLimits, StacksAndBuffersCountEvenForTimingOnly) {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    Runner runner;
    const RoomToMap room(resource, 160 * mib);
    for (const char* setting : {"vector.cores=400", "ub.kib=4096"}) {
      const Result result =
          runner.run(moving(64), {.settings = {setting}, .device = {.timing_only = true}});
      EXPECT_EQ(result.status, Status::error) << setting;
      EXPECT_THAT(result.error, ::testing::HasSubstr("for the chip's cores")) << setting;
    }
    EXPECT_EQ(runner.run(moving(64), {}).error, "");
  }
}

TEST(HostLimits, WhatEarlierCasesHoldIsGivenUp) {
  Runner runner;
  const RoomToMap room(RLIMIT_DATA, 160 * mib);
  for (const std::int64_t cores : {60, 61, 62, 63, 64, 64}) {
    const RunOptions options{.settings = {fmt::format("vector.cores={}", cores)}};
    EXPECT_EQ(runner.run(moving(32 * mib), options).error, "") << cores;
  }
}

TEST(HostLimits, RowsThatLieFarApartCostLittleEach) {
  const RoomToMap room(RLIMIT_DATA, 200 * mib);
  const View rows{{20000, 16}, {mib, 1}};
  const Case item{.job = CopyRequest{.src = {DType::float16, rows, least_storage(rows)}}};
  EXPECT_EQ(Runner().run(item, {.device = {.timing_only = true}}).error, "");
}

auto throws_out_of_host_memory() {
  return ::testing::Throws<Error>(::testing::Property(&Error::code, ErrorCode::bad_alloc));
}

TEST(HostLimits, ARuntimeThatRunsOutThrowsAndWorksAfterAReset) {
  Chip chip = load_chip("910b2");
  Runtime runtime(chip);
  const auto move = [&](std::int64_t bytes) {
    Executor executor(runtime);
    executor.run(op::TensorMove{{bytes}},
                 {runtime.tensor({.dtype = DType::uint8, .shape = {bytes}})});
    executor.launch(runtime.stream());
    runtime.synchronize();
  };
  const RoomToMap room(RLIMIT_AS, 40 * mib);
  chip.vector_cores = 1024;
  EXPECT_THAT([&] { const Runtime larger(chip); }, throws_out_of_host_memory());
  EXPECT_THAT([&] { move(256 * mib); }, throws_out_of_host_memory());
  runtime.reset();
  move(mib);
  EXPECT_EQ(runtime.take_launches().size(), 1);
}

#endif

TEST(HostLimits, AKernelThatRunsOutIsNoFault) {
  const auto greedy = [](isa::Core&) { throw std::bad_alloc(); };
  register_kernel({.name = "TensorMove",
                   .tile = [](const TilingRequest&) { return Tiling{.blocks = 4}; },
                   .variants = {{.vector = greedy}}});
  const Result result = Runner().run({.job = Step{op::TensorMove{{64}}, DType::uint8}}, {});
  unregister_kernel("TensorMove");
  EXPECT_EQ(result.status, Status::error);
  EXPECT_TRUE(result.host_failed);
}

}  // namespace
}  // namespace npusim
