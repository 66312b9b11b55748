// Registration, argument buffers and the special launches.
#include "host_rt/internal/arguments.hpp"
#include "tests/host_rt/runtime_support.hpp"
#include "tests/support/named_ops.hpp"

namespace npusim {
namespace {

using testing::Each;
using testing::ElementsAre;

void do_nothing(isa::Core& core) { core.scalar_work(1); }

DeviceBinary idle_binary(Magic magic = Magic::vector, const std::string& metadata = "") {
  return {magic, {{"first", 1, do_nothing}, {"second", 2, do_nothing}}, metadata};
}

TEST(CodeRegistry, ByNameHappensOnceAndKeepsItsMetadata) {
  const BinaryHandle handle = register_by_name("stub", idle_binary(Magic::cube, "v1"), "second");
  EXPECT_EQ(register_by_name("stub", idle_binary(Magic::cube, "v1"), "second"), handle);
  EXPECT_EQ(find_code("stub", 1).function, 1);
  EXPECT_EQ(find_binary("stub")->metadata, "v1");
  unregister_binary(handle);
  EXPECT_REFUSED(find_binary("stub"), "stub name 'stub'");
  EXPECT_REFUSED(find_binary(handle), "no binary");
}

TEST(CodeRegistry, AFailingStepLeavesNothingBehind) {
  const BinaryHandle taken = register_by_name("taken", idle_binary(), "first");
  const std::vector<BinaryHandle> before = registered_binaries();
  constexpr Magic ai_cpu{0x41415243};
  EXPECT_REFUSED(register_by_name("new", idle_binary(ai_cpu), "first"), "magic 0x41415243");
  EXPECT_REFUSED(register_by_name("new", idle_binary(Magic::vector, {"a\0b", 3}), "first"),
                 "metadata");
  EXPECT_REFUSED(register_by_name("new", idle_binary(), "third"), "no function 'third'");
  EXPECT_REFUSED(register_by_name("taken", idle_binary(), "second"), "is taken");
  EXPECT_REFUSED(register_by_handle(idle_binary(Magic::vector, "v1")), "no metadata");
  EXPECT_REFUSED(register_by_handle({.functions = {{"f", 1, do_nothing}, {"f", 1, do_nothing}}}),
                 "tiling key 1");
  // Its cube half is registered before its vector half fails.
  const Kernel uneven{.name = "Uneven",
                      .tile = [](const TilingRequest&) { return Tiling{}; },
                      .variants = {{1, do_nothing, do_nothing}, {2, {}, do_nothing}}};
  EXPECT_REFUSED(register_kernel(uneven), "same kinds of core");
  EXPECT_EQ(registered_binaries(), before);
  EXPECT_REFUSED(find_binary("new"), "stub name");
  unregister_binary(taken);
}

TEST(ArgumentLayout, SlotsThatPointInsideAreListedAndPatched) {
  using host::ArgumentBuffer;
  const std::vector<std::byte> data(5, std::byte{7});
  const std::vector<host::Slot> slots{DeviceAddress{9}, host::InlineData{data, 32},
                                      host::InlineData{data, 12, true}};
  ArgumentBuffer plain(slots, host::ArgumentOrder::slots_first);
  EXPECT_THAT(plain.patches(),
              ElementsAre(ArgumentBuffer::Patch{16, 24}, ArgumentBuffer::Patch{8, 40}));
  plain.patch(DeviceAddress{1000});
  std::array<std::uint64_t, 9> words{};
  ASSERT_EQ(plain.bytes().size(), sizeof words);
  std::memcpy(words.data(), plain.bytes().data(), sizeof words);
  EXPECT_THAT(words, ElementsAre(9, 1040, 1024, 0x0707070707, 0, 0x0707070707, 0, 0, 0));

  const ArgumentBuffer mixed(slots, host::ArgumentOrder::data_first);
  EXPECT_EQ(mixed.first_slot_offset(), 48);
  EXPECT_THAT(mixed.patches(),
              ElementsAre(ArgumentBuffer::Patch{64, 0}, ArgumentBuffer::Patch{56, 16}));
}

class Launches : public RuntimeFixture {
 protected:
  // What one block found.
  struct Seen {
    isa::BlockInfo block;
    std::vector<DeviceAddress> slots;
    Ints targets;  // the first word that each of the chosen slots points at
  };

  isa::KernelFunction probe(int slots, const std::vector<int>& follow = {}) {
    return [=, this](isa::Core& core) {
      Seen found{core.block()};
      for (int slot = 0; slot < slots; ++slot) found.slots.push_back(core.argument(slot));
      for (const int slot : follow) {
        found.targets.push_back(core.read<std::int32_t>(found.slots[slot]));
      }
      seen.push_back(found);
    };
  }

  static std::vector<std::byte> word(std::int32_t value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return {bytes.begin(), bytes.end()};
  }

  void run(const std::string& kernel, std::vector<CallOperand> inputs = {},
           std::vector<CallOperand> outputs = {}) {
    queue(runtime.stream(), kernel, std::move(inputs), std::move(outputs));
    runtime.synchronize();
  }

  // A kernel that counts its tilings.
  void add_counted(const std::string& name, std::vector<Descriptor> declared = {}) {
    const auto tile = [this](const CallTilingRequest& request) {
      ++tilings;
      for (const CallOperand& input : request.inputs) {
        EXPECT_EQ(static_cast<bool>(input.buffer), input.constant);
      }
      return Tiling{};
    };
    add_kernel({.name = name, .variants = {{.vector = probe(1, {0})}}},
               {tile, std::move(declared)});
  }

  DeviceAddress sync_address() {
    return DeviceAddress{runtime.device().read_register(abi::Register::sync_address)};
  }

  std::vector<Seen> seen;
  int tilings = 0;
  Tensor x = device_ints(runtime, {8}, 10);
  Tensor y = device_ints(runtime, {8}, 20);
};

TEST_F(Launches, TheArgumentBufferHasItsOrder) {
  add_kernel({.name = "Probe",
              .variants = {{.vector = probe(8, {2, 3, 6})}},
              .max_tiling_bytes = 24,
              .hardware_sync = true,
              .reports_overflow = true},
             tiled_as({.data = word(77), .workspace_bytes = {100}}));
  const Tensor flag = runtime.overflow_flag();
  executor.report_overflow(flag);
  executor.call("Probe",
                {operand(x), host_operand(host_ints({9}, 5)), constant_operand(host_ints({1}, 6))},
                {operand(y)});
  const Storage workspace = runtime.allocate(executor.workspace_bytes());
  executor.launch(runtime.stream(), workspace);
  runtime.synchronize();

  const DeviceAddress data = seen.at(0).block.arguments + 8 * 8;
  EXPECT_THAT(seen[0].slots, ElementsAre(sync_address(), x.storage().address(), data + 24,
                                         data + 24 + 64, y.storage().address(), workspace.address(),
                                         data, flag.storage().address()));
  EXPECT_THAT(seen[0].targets, ElementsAre(5, 6, 77));
  EXPECT_THAT(launch_names(runtime), ElementsAre("Probe"));
}

TEST_F(Launches, WithoutAFlagItsSlotIsNull) {
  add_kernel({.name = "Probe", .variants = {{.vector = probe(1)}}, .reports_overflow = true},
             tiled_as({}));
  run("Probe");
  EXPECT_THAT(seen.at(0).slots, ElementsAre(DeviceAddress{}));
}

TEST_F(Launches, ScalarsAndHostInputsPast128BytesAreUploadedEvenForTimingOnly) {
  runtime = Runtime(small_runtime_chip(), {.device = {.timing_only = true}});
  add_kernel("Probe", 1, probe(4, {0, 1, 2, 3}));
  run("Probe", {host_operand(host_ints({24}, 1)), host_operand(host_ints({9}, 2)),
                host_operand(host_ints({8}, 3)), scalar_operand(4.0, DType::int32)});
  EXPECT_THAT(seen.at(0).targets, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(launch_names(runtime), ElementsAre("Upload", "Upload", "Probe"));
}

TEST_F(Launches, LimitsOnArgumentsAndTilingAreEnforced) {
  const auto attempt = [&](std::int64_t max_tiling_bytes, const Tiling& tiling) {
    add_kernel({.name = "K", .variants = {{0, do_nothing}}, .max_tiling_bytes = max_tiling_bytes},
               tiled_as(tiling));
    run("K");
  };
  EXPECT_NO_THROW(attempt(65520, {}));
  EXPECT_REFUSED(attempt(65528, {}), "limit is 65535");
  EXPECT_REFUSED(attempt(3, {.data = word(1)}), "max_tiling_bytes is 3");
  EXPECT_REFUSED(attempt(0, {.blocks = 0}), "0 blocks");
  EXPECT_REFUSED(attempt(0, {.blocks = 65536}), "65536 blocks");
  EXPECT_REFUSED(attempt(0, {.key = 5}), "tiling key 5");
  EXPECT_REFUSED(run("Transpos"), "did you mean 'Transpose'");
  EXPECT_REFUSED(run("Transpose"), "no tiling function for Executor::call");
}

TEST_F(Launches, TheTilingKeyPicksTheVariantOfAHandle) {
  const BinaryHandle handle =
      register_by_handle({.functions = {{"f", 1, do_nothing}, {"f", 2, probe(0)}}});
  for (const std::uint64_t key : {1, 2}) {
    add_kernel({.name = "K"}, {.tile = tiled_as({.key = key}).tile, .code = {handle}});
    run("K");
    EXPECT_EQ(seen.size(), key - 1);
    EXPECT_EQ(runtime.take_launches().at(0).info.tiling_key, key);
  }
  unregister_binary(handle);
}

TEST_F(Launches, TheMagicOfAStubsBinaryDecidesTheCores) {
  const auto kind = [&](Magic magic) {
    const BinaryHandle handle = register_by_name("k", {magic, {{"f", 0, probe(0)}}}, "f");
    add_kernel({.name = "K"}, {.tile = tiled_as({}).tile, .code = {"k"}});
    const std::shared_ptr<void> undo(nullptr, [handle](void*) { unregister_binary(handle); });
    run("K");
    return seen.back().block.kind;
  };
  EXPECT_EQ(kind(Magic::vector), isa::CoreKind::vector);
  EXPECT_EQ(kind(Magic::cube), isa::CoreKind::cube);
  EXPECT_EQ(kind(Magic::ai_core), isa::CoreKind::cube);
  runtime = Runtime(small_runtime_chip("910a"));
  EXPECT_EQ(kind(Magic::ai_core), isa::CoreKind::vector);
  EXPECT_REFUSED(kind(Magic::cube), ErrorCode::not_supported, "cube core");
}

TEST_F(Launches, OnlyAConstantsValueIsPartOfTheTilingsKey) {
  add_counted("K");
  for (const int value : {1, 2}) run("K", {host_operand(host_ints({1}, value))});
  EXPECT_EQ(tilings, 1);
  EXPECT_THAT(seen.back().targets, ElementsAre(2));
  for (const int value : {1, 2, 1}) run("K", {constant_operand(host_ints({1}, value))});
  EXPECT_EQ(tilings, 3);
}

TEST_F(Launches, DynamicShapesAreCheckedAndTiledAtEachCall) {
  add_counted("K", {{.dtype = DType::int32, .shape = {-1}, .shape_range = {{1, 8}}}});
  run("K", {operand(x)});
  run("K", {operand(x)});
  EXPECT_EQ(tilings, 2);
  EXPECT_REFUSED(run("K", {operand(device_ints(runtime, {9}))}), ErrorCode::operator_invalid,
                 "input 0 of K: axis 0 of shape [9] lies outside its range");
  EXPECT_REFUSED(run("K"), "takes 1 operands");
}

TEST_F(Launches, DeclaredValuesAndAliasesAreChecked) {
  add_counted("Values", {{.dtype = DType::int32, .shape = {2}, .value_range = {{0, 1}, {0, 1}}}});
  EXPECT_NO_THROW(run("Values", {host_operand(host_ints({2}))}));
  EXPECT_REFUSED(run("Values", {host_operand(host_ints({2}, 1))}), "element 1 is 2");
  add_counted("InPlace",
              {x.descriptor(), {.dtype = DType::int32, .shape = {8}, .aliased_inputs = {0}}});
  EXPECT_NO_THROW(run("InPlace", {operand(x)}, {operand(x)}));
  EXPECT_REFUSED(run("InPlace", {operand(x)}, {operand(y)}), "share the memory of input 0");
  EXPECT_REFUSED(run("InPlace", {operand(x)}, {host_operand(host_ints({8}))}), "on the device");
}

TEST_F(Launches, ATaskOfItsOwnZeroesWhatAKernelAddsInto) {
  add_kernel({.name = "Sum",
              .variants = {{.vector = probe(2, {0, 1})}},
              .atomic_clean = true,
              .clean_workspace = true},
             tiled_as({.workspace_bytes = {64}}));
  run("Sum", {}, {operand(y.with_view({{5}, {1}, 1}))});
  EXPECT_THAT(seen.at(0).targets, ElementsAre(0, 0));
  EXPECT_THAT(y.values<std::int32_t>(), ElementsAre(20, 0, 0, 0, 0, 0, 26, 27));
  EXPECT_THAT(launch_names(runtime), ElementsAre("AtomicClean", "AtomicClean", "Sum"));
}

TEST_F(Launches, AMixedKernelSeesTheUsualSlotsWithItsDataBeforeThem) {
  for (const int ratio : {1, 2}) {
    seen.clear();
    add_kernel({.name = "Mixed",
                .variants = {{0, probe(4, {1, 3}), probe(4, {1, 3})}},
                .max_tiling_bytes = 8,
                .vector_ratio = ratio,
                .hardware_sync = true},
               tiled_as({.blocks = 2, .data = word(77)}));
    run("Mixed", {host_operand(host_ints({1}, 5))}, {operand(y)});
    EXPECT_EQ(runtime.take_launches().at(0).record.blocks, 2 + (ratio << 16));
    ASSERT_EQ(seen.size(), 2 + 2 * ratio);
    for (const Seen& block : seen) {
      const DeviceAddress slots = block.block.arguments;
      EXPECT_THAT(block.slots,
                  ElementsAre(sync_address(), slots - 32, y.storage().address(), slots - 40));
      EXPECT_THAT(block.targets, ElementsAre(5, 77));
    }
  }
  EXPECT_REFUSED(add_kernel({.name = "K", .variants = {{0, do_nothing, do_nothing}}}, tiled_as({})),
                 "must be 1 or 2");
}

TEST_F(Launches, SoftSyncIsTiledAgainForTheStreamsCores) {
  const auto kernel = [&](isa::Core& core) {
    probe(3, {1, 2})(core);
    const DeviceAddress tiling = core.argument(2);
    std::vector<std::byte> too_many(allocation_bytes(64 + 128) + 1);
    EXPECT_REFUSED(
        runtime.device().memory().read(tiling, too_many),
        fmt::format("allocation of {} bytes at {:#x}", too_many.size() - 1, raw(tiling)));
  };
  // Fewer cores need more of the first workspace.
  const auto tile = [](const CallTilingRequest& request) {
    return Tiling{.blocks = request.cores,
                  .data = word(static_cast<std::int32_t>(request.cores)),
                  .workspace_bytes = {4096 / request.cores, 32 * request.cores}};
  };
  add_kernel({.name = "Soft", .variants = {{0, kernel}}, .max_tiling_bytes = 64, .soft_sync = true},
             {tile});
  executor.call("Soft", {}, {});
  for (const int cores : {4, 3}) {
    seen.clear();
    runtime.stream().limit_cores(cores);
    finish(executor);
    EXPECT_EQ(seen.size(), cores);
    EXPECT_THAT(seen, Each(testing::Field(&Seen::targets, ElementsAre(0, cores))));
  }
}

TEST_F(Launches, TwoSoftSyncKernelsShareTheChipWithinTheirLimits) {
  const Op both = named::slice_transpose({200, 300}, {0, 20}, {200, 256}, {1, 0}, true);
  std::vector<Tensor> results;
  Chip chip = runtime.chip();
  chip.host_tiling_us = chip.host_launch_us = 1;  // so that the two meet
  runtime = Runtime(chip);
  for (const Stream& stream : {runtime.stream(), runtime.create_stream()}) {
    stream.limit_cores(2);
    Executor step(runtime);
    results.push_back(step.keep(step.run(both, {device_ints(runtime, {200, 300})})));
    step.launch(stream);
  }
  runtime.synchronize();
  const std::vector<Launch> launches = runtime.take_launches();
  EXPECT_LT(launches.at(1).record.start, launches.at(0).record.end);
  for (const Launch& launch : launches) EXPECT_EQ(launch.record.blocks, 2);
  for (const Tensor& result : results) {
    const Ints values = result.values<std::int32_t>();
    for (int i = 0; i < 256 * 200; ++i) ASSERT_EQ(values[i], 20 + i / 200 + i % 200 * 300);
  }
}

TEST_F(Launches, CastRaisesTheOverflowFlag) {
  const auto flag_after_cast = [&](std::int32_t first) {
    const Tensor flag = runtime.overflow_flag();
    Executor cast(runtime);
    cast.report_overflow(flag);
    cast.run(op::Cast{{8}, DType::int8}, {device_ints(runtime, {8}, first)});
    finish(cast);
    return flag.values<std::uint32_t>().at(0);
  };
  EXPECT_EQ(flag_after_cast(120), 0);
  EXPECT_EQ(flag_after_cast(121), 1);
}

TEST_F(Launches, AUsersKernelReplacesTheStockOneUntilItIsUnregistered) {
  const auto move = [&] {
    Executor step(runtime);
    step.run(op::TensorMove{{8}}, {x}, y);
    finish(step);
    return y.values<std::int32_t>();
  };
  add_kernel({.name = "TensorMove",
              .tile = [](const TilingRequest&) { return Tiling{.strategy = "idle"}; },
              .variants = {{0, do_nothing}}});
  EXPECT_EQ(move(), counting(8, 20));
  EXPECT_EQ(runtime.take_launches().at(0).info.strategy, "idle");
  unregister_kernel("TensorMove");
  EXPECT_EQ(move(), counting(8, 10));
}

}  // namespace
}  // namespace npusim
