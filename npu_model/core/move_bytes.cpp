#include "npu_model/core/move_bytes.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/convert.hpp"
#include "base/overloaded.hpp"
#include "npu_model/core/arithmetic.hpp"

namespace npusim {
namespace {

using namespace isa;

void repeat_element(std::byte* out, std::int64_t bytes, const void* element, std::int64_t size) {
  for (std::int64_t at = 0; at < bytes; ++at) {
    out[at] = static_cast<const std::byte*>(element)[at & (size - 1)];
  }
}

void load(const Load& load, const Allocation& memory, std::byte* buffer) {
  const Bursts& bursts = load.bursts;
  const std::int64_t left = load.padding ? load.padding->left_bytes : 0;
  const std::int64_t rest = load.local_burst_bytes() - left - bursts.bytes;
  const std::int64_t pitch = load.local_pitch_bytes();
  const std::uint64_t value = load.padding ? load.padding->value : 0;
  for (std::int64_t burst = 0; burst < bursts.count; ++burst) {
    std::byte* row = buffer + load.dst + burst * pitch;
    memory.read(load.src + burst * bursts.gm_pitch_bytes(), row + left, bursts.bytes);
    const void* filler = load.padding ? static_cast<const void*>(&value) : row;
    repeat_element(row, left, filler, bursts.element_bytes);
    repeat_element(row + left + bursts.bytes, rest, filler, bursts.element_bytes);
  }
}

void load_axes(const LoadNd& load, std::size_t rank, const Allocation& memory, DeviceAddress from,
               std::byte* to) {
  if (rank == 0) return memory.read(from, to, load.element_bytes);
  const LoadNd::Axis& axis = load.axes[rank - 1];
  if (rank == 1 && axis.src_stride == 1 && axis.dst_stride == 1) {
    return memory.read(from, to, std::int64_t{axis.size} * load.element_bytes);
  }
  for (std::int64_t i = 0; i < axis.size; ++i) {
    load_axes(load, rank - 1, memory, from + i * axis.src_stride * load.element_bytes,
              to + i * axis.dst_stride * load.element_bytes);
  }
}

void store(const Store& store, SetAtomicAdd atomic, Allocation& memory, const std::byte* buffer) {
  const Bursts& bursts = store.bursts;
  const std::int64_t pitch = store.local_pitch_bytes();
  for (std::int64_t burst = 0; burst < bursts.count; ++burst) {
    write_or_add(memory, store.dst + burst * bursts.gm_pitch_bytes(),
                 buffer + store.src + burst * pitch, bursts.bytes, atomic);
  }
}

void load_matrix(const LoadMatrix& load, const Allocation& memory, std::byte* l1) {
  const std::int64_t rows = round_up(load.rows, fractal_side);
  const std::int64_t strips = fractals_in(load.columns);
  const std::int64_t size = load.element_bytes;
  const std::int64_t strip_bytes = fractal_side * size;
  std::vector<std::byte> row(strips * strip_bytes);
  for (std::int64_t r = 0; r < rows; ++r) {
    if (r == load.rows) std::ranges::fill(row, std::byte{0});
    if (r < load.rows) {
      memory.read(load.src + r * load.src_pitch_elements * size, row.data(), load.columns * size);
    }
    for (std::int64_t strip = 0; strip < strips; ++strip) {
      std::memcpy(l1 + load.dst + (strip * rows + r) * strip_bytes, &row[strip * strip_bytes],
                  strip_bytes);
    }
  }
}

void store_matrix(const StoreMatrix& store, SetAtomicAdd atomic, Allocation& memory,
                  const std::byte* l0c) {
  const std::int64_t rows = round_up(store.rows, fractal_side);
  const std::int64_t size = element_bytes(store.to);
  std::vector<std::byte> row(round_up(store.columns, fractal_side) * size);
  for (std::int64_t r = 0; r < store.rows; ++r) {
    for (std::int64_t column = 0; column < store.columns; column += fractal_side) {
      const std::byte* sums = l0c + store.src + (column * rows + r * fractal_side) * sizeof(float);
      convert_elements(DType::float32, store.to, sums, &row[column * size], fractal_side,
                       store.mode);
    }
    write_or_add(memory, store.dst + r * store.dst_pitch_elements * size, row.data(),
                 store.columns * size, atomic);
  }
}

void copy_by_threads(const ThreadCopy& copy, MemoryMap& memory) {
  ThreadWalk walk(copy, copy.first);
  for (std::int64_t left = copy.count; left > 0; --left, walk.next()) {
    std::uint64_t element = 0;
    memory.read(walk.src(), &element, copy.element_bytes);
    memory.write(walk.dst(), &element, copy.element_bytes);
  }
}

}  // namespace

void write_or_add(Allocation& allocation, DeviceAddress address, const std::byte* in,
                  std::int64_t bytes, SetAtomicAdd atomic) {
  if (!atomic.dtype) return allocation.write(address, in, bytes);
  std::vector<std::byte> sum(bytes);
  allocation.read(address, sum.data(), bytes);
  apply_arithmetic(atomic.operation, *atomic.dtype, sum.data(), in, sum.data(),
                   bytes / element_bytes(*atomic.dtype));
  allocation.write(address, sum.data(), bytes);
}

void move_bytes(const Operation& operation, MemoryMap& memory, LocalBuffers& buffers) {
  std::byte* staging = buffers.data(buffers.staging());
  const auto atomic = operation.atomic;
  visit_unit<MoveInstruction>(
      operation.instruction,
      Overloaded{[&](const Load& i) { load(i, memory.at(i.src, 1), staging); },
                 [&](const LoadNd& i) {
                   load_axes(i, i.rank, memory.at(i.src, 1), i.src, staging + i.dst);
                 },
                 [&](const Store& i) { store(i, atomic, memory.at(i.dst, 1), staging); },
                 [&](const ThreadCopy& i) { copy_by_threads(i, memory); },
                 [&](const LoadMatrix& i) { load_matrix(i, memory.at(i.src, 1), staging); },
                 [&](const StoreMatrix& i) {
                   store_matrix(i, atomic, memory.at(i.dst, 1), buffers.data(Space::l0c));
                 }});
}

}  // namespace npusim
