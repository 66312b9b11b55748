// Scalar accesses that go through the core's cache of whole lines.
#include "npu_model/core/cached_lines.hpp"
#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using namespace isa;

class CachedScalars : public ::testing::Test {
 protected:
  static void put(Core& core, DeviceAddress address, std::uint64_t value) {
    core.issue(ScalarWrite{Space::gm, raw(address), value, 4, true});
  }
  static std::int32_t get(Core& core, DeviceAddress address, bool cached) {
    std::int32_t value = 0;
    core.ask(ScalarRead{Space::gm, raw(address), 4, cached},
             std::as_writable_bytes(std::span(&value, 1)), 0);
    return value;
  }

  BareHost host_{round_chip(), {}};
  DeviceAddress data_ = host_.allocate(64 * kib, zeros);
};

TEST_F(CachedScalars, AStoreReachesMemoryWhenItsLineIsCleaned) {
  std::vector<std::int32_t> seen;
  host_.run([&](Core& core) {
    put(core, data_, 7);
    seen = {get(core, data_, true), get(core, data_, false)};
    core.issue(CleanCache{data_ + 60});
    seen.push_back(get(core, data_, false));
  });
  EXPECT_THAT(seen, ::testing::ElementsAre(7, 0, 7));
}

TEST_F(CachedScalars, TheOldestLineIsWrittenBackToMakeRoom) {
  std::vector<std::int32_t> seen;
  host_.run([&](Core& core) {
    for (std::size_t line = 0; line <= scalar_cache_lines; ++line) {
      put(core, data_ + static_cast<std::int64_t>(line) * 64, 7);
    }
    seen = {get(core, data_, false), get(core, data_ + 64, false)};
    core.issue(CleanCache{});
  });
  EXPECT_THAT(seen, ::testing::ElementsAre(7, 0));
}

TEST_F(CachedScalars, ALineKeepsWhatAMoveHasReplacedUntilItIsDropped) {
  std::vector<std::int32_t> seen;
  host_.run([&](Core& core) {
    seen.push_back(get(core, data_, true));
    core.issue(Duplicate{{0}, Lanes::counted(8), 9, 4});
    hand_over(core, Pipe::vector, Pipe::mte3);
    core.issue(Store{data_, 0, {1, 32}});
    hand_over(core, Pipe::mte3, Pipe::scalar);
    seen.push_back(get(core, data_, true));
    core.issue(CleanCache{});
    seen.push_back(get(core, data_, true));
  });
  EXPECT_THAT(seen, ::testing::ElementsAre(0, 0, 9));
}

TEST_F(CachedScalars, APeekSeesTheCacheAndTakesNoTime) {
  std::array<std::int32_t, 2> seen{-1, -1};
  const auto duration = [&](bool peeks) {
    host_.reset();
    data_ = host_.allocate(4096, zeros);
    const auto kernel = [&](Core& core) {
      put(core, data_ + 60, 7);
      if (peeks) core.peek(Space::gm, raw(data_ + 60), std::as_writable_bytes(std::span(seen)));
      core.issue(CleanCache{});
    };
    return host_.run(kernel).duration();
  };
  EXPECT_EQ(duration(true), duration(false));
  EXPECT_THAT(seen, ::testing::ElementsAre(7, 0));
}

}  // namespace
}  // namespace npusim::test
