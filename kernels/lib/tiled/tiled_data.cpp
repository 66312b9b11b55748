#include "kernels/lib/tiled/tiled_data.hpp"

#include <cstring>
#include <utility>

#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {
namespace {

// A record for each axis that is used follows it, each with its parts.
struct Head {
  std::int64_t src_offset;
  std::int64_t dst_offset;
  MoveRules rules;
  std::uint32_t bytes;  // of the whole copy
  std::uint8_t element_bytes;
  Method method;
  Batching batching;
  std::uint8_t buffers;
  std::uint8_t lane_axis;  // max_tiled_axes for none
  std::uint8_t copy_axis;  // likewise
  std::uint8_t axes;
  std::uint8_t spare;
};

struct AxisRecord {
  std::int64_t per_block;
  std::int64_t padding;
  std::int32_t tile;
  std::uint8_t least_tail;
  std::uint8_t parts;
  bool in_run;
  bool out_run;
};

static_assert(sizeof(Head) + max_tiled_axes * sizeof(AxisRecord) + max_rank * sizeof(Loop) <=
              max_tiled_copy_bytes);

template <class T>
T take(std::span<const std::byte>& data) {
  T value;
  std::memcpy(&value, data.data(), sizeof(T));
  data = data.subspan(sizeof(T));
  return value;
}

// `read(offset, out)` gives the bytes. The head says whether more follow the first.
std::vector<std::byte> read_in_two(std::int64_t first_bytes, const auto& read) {
  std::vector<std::byte> data(first_bytes);
  read(0, std::span(data));
  std::span<const std::byte> start = data;
  if (const std::int64_t bytes = take<Head>(start).bytes; bytes > first_bytes) {
    data.resize(bytes);
    read(first_bytes, std::span(data).subspan(first_bytes));
  }
  return data;
}

}  // namespace

void append_copy(std::vector<std::byte>& data, const TiledCopy& copy) {
  const auto byte = [](auto value) { return static_cast<std::uint8_t>(value); };
  std::size_t used = max_tiled_axes;
  while (used > 0 && copy.axes[used - 1].size == 1) --used;
  std::vector<std::byte> records;
  for (const TiledAxis& axis : std::span(copy.axes).first(used)) {
    append_bytes(records, AxisRecord{axis.per_block, axis.padding,
                                     static_cast<std::int32_t>(axis.tile), byte(axis.least_tail),
                                     byte(axis.parts.size()), axis.in_run, axis.out_run});
    for (const Loop& part : axis.parts) append_bytes(records, part);
  }
  append_bytes(data, Head{copy.src_offset, copy.dst_offset, copy.rules,
                          static_cast<std::uint32_t>(sizeof(Head) + records.size()),
                          byte(copy.element_bytes), copy.method, copy.batching, byte(copy.buffers),
                          byte(copy.lane_axis.value_or(max_tiled_axes)),
                          byte(copy.copy_axis.value_or(max_tiled_axes)), byte(used), 0});
  data.insert(data.end(), records.begin(), records.end());
}

TiledCopy parse_copy(std::span<const std::byte> data) {
  const auto head = take<Head>(data);
  TiledCopy copy{head.src_offset, head.dst_offset, head.rules,  head.element_bytes,
                 head.method,     head.batching,   head.buffers};
  if (head.lane_axis < max_tiled_axes) copy.lane_axis = head.lane_axis;
  if (head.copy_axis < max_tiled_axes) copy.copy_axis = head.copy_axis;
  for (TiledAxis& axis : std::span(copy.axes).first(head.axes)) {
    const auto record = take<AxisRecord>(data);
    std::vector<Loop> parts(record.parts);
    for (Loop& part : parts) part = take<Loop>(data);
    axis = TiledAxis(parts);
    axis.per_block = record.per_block;
    axis.padding = record.padding;
    axis.tile = record.tile;
    axis.least_tail = record.least_tail;
    axis.in_run = record.in_run;
    axis.out_run = record.out_run;
  }
  return copy;
}

TiledCopy read_copy(isa::Core& core, DeviceAddress& address) {
  const auto data = read_in_two(sizeof(Head), [&](std::int64_t offset, std::span<std::byte> out) {
    core.read_bytes(isa::Space::gm, raw(address + offset), out);
  });
  address = address + std::ssize(data);
  return parse_copy(data);
}

TiledCopy load_copy(isa::Core& core, DeviceAddress address, std::int64_t usual_bytes) {
  return parse_copy(read_in_two(usual_bytes, [&](std::int64_t offset, std::span<std::byte> out) {
    load_tiling(core, address + offset, out);
  }));
}

Tiling tiling_of(const TiledCopy& copy, std::uint64_t key, std::string strategy) {
  Tiling tiling{.key = key, .blocks = copy.shares(), .strategy = std::move(strategy)};
  append_copy(tiling.data, copy);
  for (const TiledAxis& axis : copy.axes) {
    if (axis.size > 1) tiling.tile_shape.insert(tiling.tile_shape.begin(), axis.tile);
  }
  if (tiling.tile_shape.empty()) tiling.tile_shape = {1};
  return tiling;
}

std::vector<KernelVariant> variants_of(const isa::KernelFunction& function, std::uint64_t first,
                                       std::uint64_t last) {
  std::vector<KernelVariant> variants;
  for (std::uint64_t key = first; key <= last; ++key) variants.push_back({key, function});
  return variants;
}

}  // namespace npusim::kernels
