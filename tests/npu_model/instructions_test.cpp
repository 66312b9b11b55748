// What instructions do to bytes, and the limits that they must keep.
#include <bit>
#include <cmath>
#include <numeric>

#include "tests/npu_model/model_support.hpp"

namespace npusim::test {
namespace {

using namespace isa;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr LocalAddress results = 64 * kib;

// Puts `input` at the bottom of the buffer, and returns what the instructions leave at `results`.
template <class T>
std::vector<T> outcome(const std::vector<T>& input, const std::vector<Instruction>& instructions,
                       std::int64_t count) {
  BareHost host(round_chip());
  const DeviceAddress from = host.upload(input);
  const DeviceAddress to = host.allocate(count * sizeof(T));
  host.run([&](Core& core) {
    core.issue(Load{0, from, {1, std::ssize(input) * std::int64_t{sizeof(T)}, 0, 0, 1, true}});
    for (const Instruction& instruction : instructions) {
      core.barrier_all();
      core.issue(instruction);
    }
    core.barrier_all();
    core.issue(Store{to, results, {1, count * std::int64_t{sizeof(T)}, 0, 0, 1, true}});
  });
  return host.download<T>(to, count);
}

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

TEST(Instructions, LoadsPadTheirLastBlock) {
  BareHost host(round_chip());
  const DeviceAddress from = host.upload(counting<std::uint32_t>(16));
  const DeviceAddress to = host.allocate(64);
  host.run([&](Core& core) {
    core.issue(Load{0, from + 4, {1, 12, 0, 0, 4, true}});
    core.issue(Load{32, from + 4, {1, 12, 0, 0, 4, true}, Padding{8, 4, 9}});
    hand_over(core, Pipe::mte2, Pipe::mte3);
    core.issue(Store{to, 0, {1, 64}});
  });
  EXPECT_THAT(host.download<std::uint32_t>(to, 16),
              ElementsAre(1, 2, 3, 1, 1, 1, 1, 1, 9, 9, 1, 2, 3, 9, 9, 9));
}

TEST(Instructions, MasksAndStridesPickLanes) {
  EXPECT_THAT(outcome(counting<std::uint32_t>(64),
                      {Duplicate{{results}, Lanes::counted(10), 99, 4},
                       Copy{{results}, {0, 2}, {.repeats = 1, .mask = {0b1000000110}}, 4}},
                      10),
              ElementsAre(99, 1, 2, 99, 99, 99, 99, 99, 99, 17));
}

TEST(Instructions, GatherBroadcastAndArithmetic) {
  EXPECT_THAT(
      outcome(
          counting<std::int32_t>(16),
          {Iota{1024, 4, 1},
           BinaryScalar{Arithmetic::multiply, DType::int32, {1024}, {1024}, 12, Lanes::counted(4)},
           Gather{results, 0, 64, 1024, 4, 4}},
          4),
      ElementsAre(3, 6, 9, 12));
  EXPECT_THAT(outcome(counting<std::int32_t>(8), {BlockBroadcast{{results}, 0, 1, 4}}, 10),
              ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 1, 1));
  EXPECT_THAT(
      outcome<float>(
          {-1, 2, 3, 0, 0, 0, 0, 0, 5, -7, 1},
          {Binary{Arithmetic::maximum, DType::float32, {results}, {0}, {32}, Lanes::counted(3)}},
          3),
      ElementsAre(5, 2, 3));
}

TEST(Instructions, DivisionAndFunctions) {
  const Lanes three = Lanes::counted(3);
  const std::vector<float> input{1, -6, 16, 0, 0, 0, 0, 0, 4, 3, 0};
  const auto of = [&](UnaryFunction function) {
    return outcome(input, {Unary{function, DType::float32, {results}, {0}, three}}, 3);
  };
  EXPECT_THAT(
      outcome(input, {Binary{Arithmetic::divide, DType::float32, {results}, {0}, {32}, three}}, 3),
      ElementsAre(0.25, -2, INFINITY));
  EXPECT_THAT(of(UnaryFunction::absolute), ElementsAre(1, 6, 16));
  EXPECT_THAT(of(UnaryFunction::square_root), ElementsAre(1, ::testing::IsNan(), 4));
  EXPECT_FLOAT_EQ(of(UnaryFunction::exponential)[0], 2.7182818F);
  EXPECT_FLOAT_EQ(of(UnaryFunction::logarithm)[2], 2.7725887F);
}

TEST(Instructions, Float16SaturatesUnlessToldOtherwise) {
  const std::vector<std::uint16_t> largest{0x7bff};
  Binary twice{Arithmetic::add, DType::float16, {results}, {0}, {0}, Lanes::counted(1)};
  EXPECT_THAT(outcome(largest, {twice}, 1), ElementsAre(0x7bff));
  twice.overflows_to_infinity = true;
  EXPECT_THAT(outcome(largest, {twice}, 1), ElementsAre(0x7c00));
}

TEST(Instructions, CompareMakesBitsThatSelectTakes) {
  std::vector<float> input = counting<float>(64);
  input.resize(128, 2);
  const auto bits_of = [&](Relation relation) {
    return std::bit_cast<std::uint32_t>(
        outcome(input, {Compare{relation, DType::float32, results, 0, 256, 64}}, 1)[0]);
  };
  EXPECT_EQ(bits_of(Relation::less), 0b011U);
  EXPECT_EQ(bits_of(Relation::less_equal), 0b111U);
  EXPECT_EQ(bits_of(Relation::equal), 0b100U);
  EXPECT_THAT(outcome(input,
                      {Compare{Relation::greater, DType::float32, 1024, 0, 256, 64},
                       Select{results, 1024, 0, 256, 5, 4}},
                      5),
              ElementsAre(2, 2, 2, 3, 4));
}

TEST(Instructions, GatherMaskAndWholeReduce) {
  const std::vector<float> input = counting<float>(64);
  EXPECT_THAT(outcome(input, {GatherMask{results, 0, 3, 4, 1, 4}}, 3), ElementsAre(1, 5, 9));
  EXPECT_THAT(outcome(input, {GatherMask{results, 0, 2, 1, 0, 4, 2, 3}}, 4),
              ElementsAre(0, 1, 24, 25));
  // Rows of 11 lanes, which start 16 apart.
  WholeReduce rows{Arithmetic::add, DType::float32, results, {0, 1, 2}, 3, 11};
  EXPECT_THAT(outcome(input, {rows}, 3), ElementsAre(55, 55 + 11 * 16, 55 + 11 * 32));
  rows.operation = Arithmetic::maximum;
  EXPECT_THAT(outcome(input, {rows}, 3), ElementsAre(10, 26, 42));
}

TEST(Instructions, TransposesOfEachWidth) {
  const auto halves = outcome(counting<std::uint16_t>(256), {TransposeTile{results, 0}}, 256);
  TransposeBlocks blocks{.element_bytes = 4};
  for (std::uint32_t i = 0; i < 16; ++i) {
    blocks.src[i] = i * 32;
    blocks.dst[i] = results + i * 32;
  }
  const auto words = outcome(counting<std::uint32_t>(128), {blocks}, 128);
  blocks.element_bytes = 1;
  blocks.src_high_half = true;
  const auto bytes = outcome(counting<std::uint8_t>(512),
                             {Duplicate{{results}, Lanes::counted(256)}, blocks}, 512);
  for (int i = 0; i < 256; ++i) {
    EXPECT_EQ(halves[i], i % 16 * 16 + i / 16);
    EXPECT_EQ(words[i / 2], i / 2 % 16 * 8 + i / 32);
    EXPECT_EQ(bytes[i / 16 * 32 + i % 16], (i % 16 * 32 + 16 + i / 16) % 256);
  }
}

TEST(Instructions, EachBrokenLimitIsAFaultThatNamesIt) {
  Chip chip = round_chip();
  chip.vector_has_infinity_mode = false;
  BareHost host(chip, {});
  const DeviceAddress data = host.allocate(4096);
  const std::vector<std::pair<Instruction, std::string>> cases{
      {Load{16, data, {1, 32}}, "not a multiple of 32"},
      {Load{0, data, {1, 33}}, "burst length"},
      {Load{0, data, {4096, 32}}, "burst count is 4096"},
      {Load{0, data, {2, 32, -32}}, "GM gap is -32"},
      {Load{0, data + 1, {1, 32, 0, 0, 2, true}}, "GM address"},
      {Load{0, data, {1, 8192}}, "outside the allocation"},
      {Store{DeviceAddress{64}, 0, {1, 32}}, "outside every allocation"},
      {Load{192 * kib - 32, data, {1, 64}}, "196608 bytes of UB"},
      {LoadNd{}, "dma.max_dims"},
      {Cast{.mode = pytorch_cast}, "vector.has_infinity_mode"},
      {Copy{{0}, {1024}, Lanes::leading(256)}, "repeat count is 256"},
      {Copy{{0, 0}, {1024}, Lanes::leading(1)}, "destination's block stride"},
      {Copy{{0}, {1024, 1, 4096}, Lanes::leading(1)}, "repeat stride"},
      {Unary{.src = {1024, 1, 256}, .lanes = Lanes::leading(1)}, "repeat stride"},
      {Duplicate{{0}, Lanes::leading(1), 0, 8}, "element size is 8"},
      {Gather{0, 0, 64, 1024, 8}, "in place"},
      {Gather{2048, 0, 64, 1024, 8}, "offset 0"},
      {Binary{.operation = Arithmetic::divide, .dtype = DType::int32},
       "no such operation on int32"},
      {Binary{.overflows_to_infinity = true}, "vector.has_infinity_mode"},
      {Unary{.overflows_to_infinity = true}, "vector.has_infinity_mode"},
      {BinaryScalar{.operation = Arithmetic::divide}, "no division by a scalar"},
      {Unary{.dtype = DType::bfloat16}, "no such operation on bfloat16"},
      {Compare{Relation::less, DType::int32}, "no such operation on int32"},
      {Compare{.count = 8}, "not a multiple of 256"},
      {Select{.bits = 8}, "not a multiple of 32"},
      {GatherMask{.period = 3}, "must be 1, 2 or 4"},
      {WholeReduce{.lanes = 65}, "lane count is 65"},
      {ScalarMove{0, 4, 3, 1, -4}, "outside"},
      {SetFlag{{Pipe::mte2, Pipe::vector, 8}}, "event id is 8"},
      {Barrier{Pipe::scalar}, "no barrier"},
      {SetAtomicAdd{DType::int64}, "no atomic add for int64"},
      {Mmad{}, "no CUBE pipe"},
      {LoadMatrix{0, data, 16, 16, 16}, "no L1"},
  };
  for (const auto& [instruction, rule] : cases) {
    host.reset();
    host.allocate(4096);
    const Error fault = fault_of(host, host.task([&](Core& core) { core.issue(instruction); }));
    EXPECT_EQ(fault.code(), ErrorCode::vector_core_exception) << rule;
    EXPECT_THAT(fault.what(), AllOf(HasSubstr("kernel Test, vector core 0, block 0"),
                                    HasSubstr(rule), HasSubstr(std::string(name_of(instruction))),
                                    HasSubstr("instructions_test.cpp:")));
  }
}

TEST(Instructions, OlderChipsLackSome) {
  BareHost host(load_chip("910a"));
  const DeviceAddress data = host.allocate(64);
  for (const Instruction& instruction :
       std::vector<Instruction>{Load{0, data, {1, 2, 0, 0, 1, true}}, Gather{}, CrossCoreWait{}}) {
    EXPECT_THAT(fault_of(host, host.task([&](Core& core) { core.issue(instruction); })).what(),
                HasSubstr("910a"));
  }
}

TEST(Instructions, TimingOnlyMovesControlBytesAndNoTensors) {
  BareHost host(round_chip(), {.timing_only = true});
  const DeviceAddress table = host.upload(counting<std::uint32_t>(8), Contents::control);
  const DeviceAddress tensor = host.upload(counting<std::uint32_t>(8));
  std::uint32_t seen = 0;
  const auto read_through_ub = [&](DeviceAddress from) {
    return host.task([&seen, from](Core& core) {
      core.issue(Load{0, from, {1, 32}});
      hand_over(core, Pipe::mte2, Pipe::scalar);
      core.read_bytes(Space::ub, 12, std::as_writable_bytes(std::span(&seen, 1)));
    });
  };
  host.run(read_through_ub(table));
  EXPECT_EQ(seen, 3U);
  EXPECT_THAT(fault_of(host, read_through_ub(tensor)).what(), HasSubstr("timing only"));
}

}  // namespace
}  // namespace npusim::test
