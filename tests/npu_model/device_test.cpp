// A Device as its host sees it: the bytes of its memory, and calls from within another's kernel.
#include <rapidcheck.h>

#include <vector>

#include "tests/npu_model/model_support.hpp"
#include "tests/support/draws.hpp"

namespace npusim::test {
namespace {

using ::testing::ElementsAre;

TEST(DeviceMemory, CostsOnlyThePagesThatAreWritten) {
  BareHost host(round_chip(), {});
  const DeviceAddress base = host.allocate(40 * gib, zeros);
  const std::vector<std::uint8_t> two{1, 2};
  host.device.memory().write(base + (39 * gib - 1), std::as_bytes(std::span(two)));
  EXPECT_THAT(host.download<std::uint8_t>(base + (39 * gib - 2), 4), ElementsAre(0, 1, 2, 0));
  std::vector<std::int64_t> pages;
  host.device.memory().for_each_written_page(
      base, [&](std::int64_t offset, auto /*bytes*/) { pages.push_back(offset); });
  EXPECT_THAT(pages, ElementsAre(39 * gib - 4096, 39 * gib));
  EXPECT_EQ(host.download<std::byte>(host.allocate(1), 1)[0], poison_byte);
  EXPECT_THROW(host.allocate(40 * gib), Error);
}

void counting(std::int64_t offset, std::span<std::byte> out) {
  for (std::byte& value : out) value = static_cast<std::byte>(offset++ % 251 + 1);
}

TEST(DeviceMemory, KeepsNoPageThatIsAsExpected) {
  constexpr std::int64_t page = DeviceMemory::page_bytes;
  BareHost host(round_chip(), {});
  DeviceMemory memory = host.device.memory();
  const DeviceAddress base = host.allocate(3 * page, zeros);
  memory.expect(base, 3 * page, counting);
  std::vector<std::byte> bytes(3 * page);
  counting(0, bytes);
  bytes[page + 7] = {};
  memory.write(base + 100, std::span(bytes).subspan(100));
  memory.write(base, std::span(bytes).first(100));
  std::vector<std::int64_t> kept;
  memory.for_each_written_page(base,
                               [&](std::int64_t, auto held) { kept.push_back(std::ssize(held)); });
  EXPECT_THAT(kept, ElementsAre(0, page, 0));
  EXPECT_THROW(memory.expect(base, page, zeros), Error);
}

TEST(DeviceMemory, ReadsWhatWasWrittenWhateverIsExpected) {
  constexpr std::int64_t size = 3 * DeviceMemory::page_bytes + 100;
  BareHost host(round_chip(), {});
  DeviceMemory memory = host.device.memory();
  const DeviceAddress base = host.allocate(size);
  EXPECT_TRUE(rc::check([&] {
    memory.set_fill(base, zeros);
    memory.expect(base, size, counting);
    std::vector<std::byte> model(size);
    for (int n = 0; n < 8; ++n) {
      const std::int64_t offset = draws::between(0, size - 1);
      const std::span piece = std::span(model).subspan(offset, draws::between(0, size - offset));
      counting(draws::between(0, 3) == 0 ? offset + 1 : offset, piece);
      memory.write(base + offset, piece);
      RC_ASSERT(host.download<std::byte>(base, size) == model);
    }
  }));
}

TEST(Device, MayBeMadeAndRunWithinAKernelOfAnother) {
  const auto work = [](isa::Core& core) { core.issue(isa::ScalarWork{1000}); };
  const auto cycles_of_work = [&] {
    const TaskRecord record = BareHost(round_chip()).run(work);
    return record.end - record.start;
  };
  Cycles inner = 0;
  const TaskRecord outer = BareHost(round_chip()).run([&](isa::Core& core) {
    inner = cycles_of_work();
    EXPECT_THROW(BareHost(round_chip()).run([](isa::Core&) { fail("broken"); }), Error);
    work(core);
  });
  EXPECT_GT(inner, 1000);
  EXPECT_EQ(inner, cycles_of_work());
  EXPECT_EQ(outer.end - outer.start, inner);
}

}  // namespace
}  // namespace npusim::test
