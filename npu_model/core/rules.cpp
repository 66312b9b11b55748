#include "npu_model/core/rules.hpp"

#include <algorithm>
#include <limits>

#include "npu_model/core/limits.hpp"
#include "npu_model/core/vector_unit.hpp"
#include "npu_model/isa/accesses.hpp"

namespace npusim {
namespace {

using namespace isa;
using namespace limits;

constexpr std::int64_t max_matrix_extent = 4095;

class Limits {
 public:
  Limits(const Chip& chip, CoreKind kind, std::optional<DType> atomic_add)
      : chip_(chip), kind_(kind), atomic_add_(atomic_add) {}

  void operator()(const ScalarWork& i) const { within("the cycle count", i.cycles, 0, 1LL << 40); }
  void operator()(const ScalarMove& i) const { element_size(i.element_bytes, 1, 8); }
  void operator()(const ScalarRead& i) const {
    scalar_space(i.space);
    if (i.cached && i.address % cache_line_bytes + i.bytes > cache_line_bytes) {
      fail("the address is {:#x}, and a cached read must lie in one line", i.address);
    }
  }
  void operator()(const ScalarWrite& i) const {
    scalar_space(i.space);
    element_size(i.bytes, 1, 8);
    aligned("the address", i.address, i.bytes);
  }
  void operator()(const OneOf<ReadStatus, CleanCache> auto& /*always*/) const {}
  void operator()(const OneOf<SetFlag, WaitFlag> auto& i) const {
    enforce_flag_rules(i.flag, kind_, chip_);
  }
  void operator()(const Barrier& i) const {
    if (i.pipe == Pipe::scalar) fail("the scalar pipe takes no barrier");
  }
  void operator()(const SetAtomicAdd& i) const {
    using enum DType;
    constexpr std::array addable{int8, int16, int32, float16, bfloat16, float32};
    if (i.dtype && std::ranges::find(addable, *i.dtype) == addable.end()) {
      fail("there is no atomic add for {}", dtype_name(*i.dtype));
    }
    using enum Arithmetic;
    if (i.operation != add && i.operation != maximum && i.operation != minimum) {
      fail("an atomic store adds, or keeps the maximum or the minimum");
    }
  }
  void operator()(const CrossCoreSet& i) const {
    if (i.pipe == Pipe::scalar) fail("the scalar pipe cannot signal the sync unit");
    within("the mode", static_cast<int>(i.mode), 0, 2);
    (*this)(CrossCoreWait{i.id});
  }
  void operator()(const CrossCoreWait& i) const {
    if (chip_.cube_cores == 0) fail("{} has no hardware-sync unit", chip_.name);
    within("the flag id", i.id, 0, cross_core_flag_ids - 1);
  }
  void operator()(const PollSlots& i) const {
    within("the slot count", i.count, 1, max_stride);
    within("the pitch", i.pitch_bytes, 4, max_stride);
    aligned("the address or the pitch", raw(i.first) | i.pitch_bytes, 4);
  }

  void operator()(const Load& i) const {
    move(i.bursts, i.src, i.dst);
    if (!i.padding) return;
    if (!i.bursts.unaligned) fail("only unaligned loads take padding");
    for (const std::uint8_t bytes : {i.padding->left_bytes, i.padding->right_bytes}) {
      within("the padding", bytes, 0, block_bytes);
      aligned("the padding", bytes, i.bursts.element_bytes);
    }
    if (i.bursts.element_bytes == 8) within("an 8-byte padding value", i.padding->value, 0, 0);
  }
  void operator()(const Store& i) const {
    move(i.bursts, i.dst, i.src);
    if (!atomic_add_) return;
    aligned("an atomic add's address, length or gap",
            raw(i.dst) | i.bursts.bytes | i.bursts.gm_gap_bytes, element_bytes(*atomic_add_));
  }
  void operator()(const LoadNd& i) const {
    if (i.looped) {
      loops(i);
    } else {
      if (chip_.dma_max_dims <= 2) fail("{} has no LoadNd: dma.max_dims is 2", chip_.name);
      within("the number of axes", i.rank, 1, chip_.dma_max_dims);
    }
    element_size(i.element_bytes, 1, 8);
    aligned("the UB address", i.dst);
    aligned("the GM address", raw(i.src), i.element_bytes);
    double elements = 1;
    for (std::size_t axis = 0; axis < i.rank; ++axis) {
      const LoadNd::Axis& a = i.axes[axis];
      within("a source stride", a.src_stride, 0, (1LL << 40) - 1);
      within("a destination stride", a.dst_stride, 0, (1 << 20) - 1);
      within("an axis's size", a.size, 0, (1 << 20) - 1);
      within("an axis's reach", a.src_stride * (std::max(a.size, 1U) - 1), 0, 1LL << 48);
      elements *= a.size;
    }
    if (elements > static_cast<double>(chip_.ub_kib * kib)) fail("the elements exceed the buffer");
  }

  void operator()(const ThreadCopy& i) const {
    if (chip_.simt_threads == 0) fail("{} has no ThreadCopy: simt.threads is 0", chip_.name);
    within("the number of threads", i.threads, warp_threads, chip_.simt_threads);
    aligned("the number of threads", i.threads, warp_threads);
    within("the number of axes", i.rank, 1, max_thread_axes);
    element_size(i.element_bytes, 1, 8);
    aligned("a GM address", raw(i.src) | raw(i.dst), i.element_bytes);
    if (atomic_add_) fail("threads do not store atomically");
    constexpr std::int64_t most = 1LL << 48;
    std::int64_t elements = 1;
    for (const ThreadCopy::Axis& axis : std::span(i.axes).first(i.rank)) {
      within("an axis's size", axis.size, 1, most / elements);
      elements *= axis.size;
      for (const std::int64_t stride : {axis.src_stride, axis.dst_stride}) {
        within("an axis's reach", stride * (axis.size - 1), -most, most);
      }
    }
    within("the first element", i.first, 0, elements);
    within("the count", i.count, 0, elements - i.first);
  }

  void operator()(const LoadMatrix& i) const {
    matrix(i.rows, i.columns, i.src_pitch_elements);
    aligned("the L1 address", i.dst);
    element_size(i.element_bytes, 2, 4);
    aligned("the GM address", raw(i.src), i.element_bytes);
  }
  void operator()(const LoadFractals& i) const {
    fractals(i.to, i.dst, std::max(i.count, i.rows));
    element_size(i.element_bytes, 2, 4);
    within("the source stride", std::max(i.src_stride_fractals, i.src_row_stride_fractals), 0,
           max_stride);
    aligned("the L1 address", i.src);
  }
  void operator()(const FillFractals& i) const {
    fractals(i.to, i.dst, i.count);
    cube_type(i.dtype);
  }
  void operator()(const Mmad& i) const {
    cube_type(i.dtype);
    within("the largest extent", std::max({i.m, i.k, i.n}), 0, max_matrix_extent);
    aligned("an L0A or L0B address", i.left | i.right, fractal_bytes);
    aligned("the L0C address", i.dst, 64);
  }
  void operator()(const StoreMatrix& i) const {
    cube_type(i.to);
    if (atomic_add_ && atomic_add_ != i.to) fail("the atomic add's type is not the result's");
    matrix(i.rows, i.columns, i.dst_pitch_elements);
    aligned("the L0C address", i.src, 64);
    aligned("the GM address", raw(i.dst), element_bytes(i.to));
  }

 private:
  static void scalar_space(Space space) {
    if (space != Space::gm && space != Space::ub) fail("the scalar unit reaches only GM and UB");
  }

  static void cube_type(DType dtype) {
    if (!is_cube_type(dtype)) {
      fail("the cube takes float16, bfloat16 and float32, not {}", dtype_name(dtype));
    }
  }

  static void fractals(Space to, LocalAddress dst, std::int64_t count) {
    if (to != Space::l0a && to != Space::l0b) fail("fractals go to L0A or L0B");
    within("the fractal count", count, 0, max_repeats);
    aligned("the L0 address", dst, fractal_bytes);
  }

  static void matrix(std::int64_t rows, std::int64_t columns, std::int64_t pitch_elements) {
    within("the row count", rows, 0, max_matrix_extent);
    within("the column count", columns, 0, max_stride);
    within("the pitch", pitch_elements, columns, max_unaligned_gap);
  }

  void loops(const LoadNd& i) const {
    if (!chip_.dma_has_loops) fail("{} has no looped loads: dma.has_loops is false", chip_.name);
    within("the number of axes", i.rank, 1, max_looped_dims);
    const LoadNd::Axis& burst = i.axes[0];
    if (burst.src_stride != 1 || burst.dst_stride != 1) fail("the first axis must be dense");
    for (std::size_t k = 1; k < i.rank; ++k) {
      if (k == 1 && i.axes[k].dst_stride == burst.size) continue;
      aligned("a pitch in the buffer", std::uint64_t{i.axes[k].dst_stride} * i.element_bytes);
    }
  }

  void move(const Bursts& bursts, DeviceAddress gm, LocalAddress local) const {
    within("the burst count", bursts.count, 0, bursts.singly ? max_single_bursts : max_bursts);
    element_size(bursts.element_bytes, 1, 8);
    aligned("the buffer address", local);
    aligned("the GM address", raw(gm), bursts.element_bytes);
    if (bursts.unaligned) {
      if (!chip_.dma_unaligned) fail("{} has no unaligned moves", chip_.name);
      within("the burst length", bursts.bytes, 0, max_unaligned_burst_bytes);
      aligned("the burst length", bursts.bytes, bursts.element_bytes);
      within("the GM gap", bursts.gm_gap_bytes, 0, max_unaligned_gap);
      within("the buffer gap", bursts.local_gap_blocks, 0, max_unaligned_gap);
    } else {
      within("the burst length", bursts.bytes, 0, max_aligned_blocks * block_bytes);
      aligned("the burst length", bursts.bytes);
      within("the GM gap", bursts.gm_gap_bytes, 0, max_aligned_blocks * block_bytes);
      aligned("the GM gap", bursts.gm_gap_bytes);
      within("the buffer gap", bursts.local_gap_blocks, 0, max_aligned_blocks);
    }
  }

  const Chip& chip_;
  CoreKind kind_;
  std::optional<DType> atomic_add_;
};

void enforce_device_bounds(const Access& access, MemoryMap& memory) {
  if (memory.at(DeviceAddress{access.address}, access.span_bytes()).on_host()) {
    fail("{:#x} is host memory, which cores cannot reach", access.address);
  }
}

[[noreturn]] void refuse_local(Space space, std::uint64_t end, const LocalBuffers& buffers) {
  if (buffers.bytes(space) == 0) {
    fail("a {} core has no {}", core_kind_name(buffers.kind()), space_name(space));
  }
  fail("the access ends at byte {}, outside the {} bytes of {}", static_cast<std::int64_t>(end),
       buffers.bytes(space), space_name(space));
}

}  // namespace

void refuse_pipe(CoreKind kind, Pipe pipe) {
  fail("a {} core has no {} pipe", core_kind_name(kind), pipe_name(pipe));
}

void enforce_rules(Operation& operation, const Chip& chip, LocalBuffers& buffers,
                   MemoryMap& memory) {
  require_pipe(buffers.kind(), operation.pipe);
  const auto enforce = [&]<class Kind>(const Kind& i) __attribute__((flatten)) {
    if constexpr (OneOf<Kind, VectorInstruction>) {
      check_vector_limits(operation.instruction, chip);
    } else {
      Limits(chip, buffers.kind(), operation.atomic.dtype)(i);
    }
    const Space staging = buffers.staging();
    ByteRange written{std::numeric_limits<LocalAddress>::max(), 0};
    const auto enforce_local = [&](Space space, bool write, std::uint64_t begin,
                                   std::uint64_t end) {
      if (std::max(begin, end) > static_cast<std::uint64_t>(buffers.bytes(space))) {
        refuse_local(space, end, buffers);
      }
      buffers.prepare(space, static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end));
      if (write && space == staging) {
        written = {std::min(written.begin, begin), std::max(written.end, end)};
      }
    };
    const auto enforce_access = [&](const Access& access) {
      if (access.space == Space::gm) return enforce_device_bounds(access, memory);
      enforce_local(access.space, access.write, access.address,
                    access.address + access.span_bytes());
    };
    bool listed = false;
    // The commonest instruction has 32 accesses, and the ends of its two lists bound them all.
    if constexpr (OneOf<Kind, TransposeBlocks>) {
      const auto enforce_list = [&](bool write, const auto& list, std::uint64_t stride) {
        LocalAddress least = list[0];
        LocalAddress most = list[0];
        for (const LocalAddress address : list) {  // unlike ranges::minmax, this is vectorised
          least = std::min(least, address);
          most = std::max(most, address);
        }
        enforce_local(Space::ub, write, least, most + ((i.repeats - 1) * stride + 1) * block_bytes);
      };
      listed = i.repeats > 1;
      if (listed) {
        enforce_list(false, i.src, i.src_repeat_stride);
        enforce_list(true, i.dst, i.dst_repeat_stride);
      }
    }
    if (!listed) AccessLister(staging, enforce_access)(i);
    operation.written_begin = static_cast<LocalAddress>(written.begin);
    operation.written_end = static_cast<LocalAddress>(written.end);
  };
  std::visit(enforce, operation.instruction);
}

}  // namespace npusim
