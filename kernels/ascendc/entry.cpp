#include "kernels/ascendc/entry.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "kernels/ascendc/running_block.hpp"

namespace npusim::ascendc {
namespace {

constexpr isa::Where entry_line{"(reading the arguments)", 0};

struct LaunchHeader {
  DeviceAddress sync_unit;
  decltype(KernelLaunch::entry) entry;
  std::uint32_t argument_bytes;
  std::uint32_t auto_sync;
};

struct TilingHeader {
  decltype(OperatorEntry::entry) entry;
  std::uint64_t key;
  std::uint32_t operands;
  std::uint32_t auto_sync;
};

template <class T>
void append(std::vector<std::byte>& buffer, std::span<const T> values) {
  const auto bytes = std::as_bytes(values);
  buffer.insert(buffer.end(), bytes.begin(), bytes.end());
  buffer.resize(round_up(std::ssize(buffer), sizeof(std::uint64_t)));
}

// Returns the address of what follows.
template <class T>
std::uint64_t read_part(Block& block, std::uint64_t address, std::span<T> values) {
  block.read(address, std::as_writable_bytes(values), false);
  return address + round_up(values.size_bytes(), sizeof(std::uint64_t));
}

}  // namespace

std::vector<std::byte> launch_arguments(const KernelLaunch& launch, DeviceAddress sync_unit) {
  const LaunchHeader header{sync_unit, launch.entry,
                            static_cast<std::uint32_t>(launch.argument_bytes), launch.auto_sync};
  std::vector<std::byte> buffer;
  append(buffer, std::span(&header, 1));
  append(buffer, std::span(static_cast<const std::byte*>(launch.arguments), launch.argument_bytes));
  return buffer;
}

void run_launched_block(isa::Core& core) {
  LaunchHeader header{};
  std::vector<std::byte> arguments;
  const auto prepare = [&](Block& block) {
    block.where = entry_line;
    const std::uint64_t next = read_part(block, raw(core.block().arguments), std::span(&header, 1));
    arguments.resize(header.argument_bytes);
    read_part(block, next, std::span(arguments));
    block.setup = {header.sync_unit, header.auto_sync != 0};
  };
  // A kernel can reach only its own stack.
  run_block(core, prepare, [&] {
    void* copy = __builtin_alloca_with_align(arguments.size(), 512);
    header.entry(std::memcpy(copy, arguments.data(), arguments.size()));
  });
}

std::vector<std::byte> operator_tiling(const OperatorEntry& entry, std::uint64_t key,
                                       std::span<const OperandPlace> operands,
                                       std::span<const std::byte> data) {
  const TilingHeader header{entry.entry, key, static_cast<std::uint32_t>(operands.size()),
                            entry.auto_sync};
  std::vector<std::byte> buffer;
  append(buffer, std::span(&header, 1));
  append(buffer, operands);
  append(buffer, data);
  return buffer;
}

void run_operator_block(isa::Core& core) {
  TilingHeader header{};
  std::array<std::uint64_t, max_operands> operands{};
  std::uint64_t workspace = 0;
  std::uint64_t data = 0;
  const auto prepare = [&](Block& block) {
    block.where = entry_line;
    // The last slot points just past itself, at the tiling data.
    std::vector<std::uint64_t> slots;
    std::uint64_t next = raw(core.block().arguments);
    do {
      next = read_part(block, next, std::span(&slots.emplace_back(), 1));
    } while (slots.back() != next);
    next = read_part(block, next, std::span(&header, 1));
    std::vector<OperandPlace> places(header.operands);
    data = read_part(block, next, std::span(places));
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i].kind == OperandPlace::Kind::slot) operands[i] = slots.at(1 + places[i].number);
      if (places[i].kind == OperandPlace::Kind::constant) operands[i] = data + places[i].number;
    }
    const std::uint64_t whole = slots.at(slots.size() - 2);
    workspace = whole == 0 ? 0 : whole + reserved_workspace_bytes;
    block.setup = {DeviceAddress{slots.front()}, header.auto_sync != 0, header.key, whole};
  };
  run_block(core, prepare, [&] {
    auto own = std::bit_cast<std::array<std::uint8_t*, max_operands>>(operands);
    header.entry(own.data(), std::bit_cast<std::uint8_t*>(workspace),
                 std::bit_cast<std::uint8_t*>(data));
  });
}

}  // namespace npusim::ascendc
