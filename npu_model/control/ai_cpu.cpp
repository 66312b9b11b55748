#include "npu_model/control/ai_cpu.hpp"

#include <algorithm>
#include <vector>

#include "npu_model/memory/memory_map.hpp"

namespace npusim {
namespace {

// Converts a copy's elements, a piece of its innermost axis at a time.
class ElementCopier {
 public:
  ElementCopier(const abi::CpuCopy& copy, MemoryMap& memory)
      : copy_(copy),
        source_(memory.at(copy.src, 1)),
        destination_(memory.at(copy.dst, 1)),
        read_(piece_elements * element_bytes(copy.from)),
        converted_(piece_elements * element_bytes(copy.to)) {}

  // Returns whether a value overflowed.
  bool run() {
    walk(std::max<std::size_t>(copy_.rank, 1) - 1, copy_.src, copy_.dst);
    return overflowed_;
  }

 private:
  static constexpr std::int64_t piece_elements = 4096;

  void walk(std::size_t depth, DeviceAddress src, DeviceAddress dst) {
    const abi::CpuCopy::Axis axis = copy_.rank == 0 ? abi::CpuCopy::Axis{} : copy_.axes.at(depth);
    for (std::int64_t at = 0; at < axis.size; at += depth == 0 ? piece_elements : 1) {
      const DeviceAddress from = src + at * axis.src_stride_bytes;
      const DeviceAddress to = dst + at * axis.dst_stride_bytes;
      if (depth == 0) {
        copy_piece(axis, from, to, std::min(piece_elements, axis.size - at));
      } else {
        walk(depth - 1, from, to);
      }
    }
  }

  void copy_piece(const abi::CpuCopy::Axis& axis, DeviceAddress src, DeviceAddress dst,
                  std::int64_t count) {
    const auto for_each_run = [count](DType dtype, std::int64_t stride_bytes, const auto& visit) {
      const std::int64_t size = element_bytes(dtype);
      if (stride_bytes == size) return visit(0, 0, count * size);
      for (std::int64_t i = 0; i < count; ++i) visit(i * stride_bytes, i * size, size);
    };
    for_each_run(copy_.from, axis.src_stride_bytes,
                 [&](std::int64_t offset, std::int64_t place, std::int64_t bytes) {
                   source_.read(src + offset, read_.data() + place, bytes);
                 });
    const std::byte* result = read_.data();
    if (copy_.from != copy_.to) {
      overflowed_ |=
          convert_elements(copy_.from, copy_.to, result, converted_.data(), count, copy_.mode);
      result = converted_.data();
    }
    for_each_run(copy_.to, axis.dst_stride_bytes,
                 [&](std::int64_t offset, std::int64_t place, std::int64_t bytes) {
                   destination_.write(dst + offset, result + place, bytes);
                 });
  }

  const abi::CpuCopy& copy_;
  const Allocation& source_;
  Allocation& destination_;
  std::vector<std::byte> read_;
  std::vector<std::byte> converted_;
  bool overflowed_ = false;
};

}  // namespace

AiCpu::AiCpu(const sc_core::sc_module_name& name, Environment& environment, TaskListener& listener)
    : TimedModule(name, environment), environment_(environment), listener_(listener) {}

void AiCpu::start(TaskRecord& task, const abi::CpuCopy& copy) {
  if (copy.rank > max_rank) fail("the AI CPU takes at most {} axes, not {}", max_rank, copy.rank);
  if (copy.from == copy.to ? element_bytes(copy.to) == 0
                           : !is_castable(copy.from) || !is_castable(copy.to)) {
    fail("the AI CPU cannot convert between these types");
  }
  std::int64_t elements = 1;
  for (const abi::CpuCopy::Axis& axis : std::span(copy.axes).first(copy.rank)) {
    if (axis.size < 1) fail("an axis of the AI CPU's copy has {} elements", axis.size);
    elements = checked_multiply(elements, axis.size, "the AI CPU's copy");
  }
  for (const CopySide& side : {CopySide(copy, false), CopySide(copy, true)}) {
    if (environment_.memory.at(side.lowest(), side.span_bytes()).on_host()) {
      fail("{:#x} is host memory, which the AI CPU cannot reach", raw(side.lowest()));
    }
  }
  environment_.tell(&ChipObserver::cpu_started, task, copy);
  task_ = &task;
  copy_ = copy;
  task.reads.bytes = elements * element_bytes(copy.from);
  task.writes.bytes = elements * element_bytes(copy.to);
  const Chip& chip = environment_.chip;
  wake_at(now() + chip.cycles_in_ns(1000 * chip.ai_cpu_start_us +
                                    static_cast<double>(elements) * chip.ai_cpu_element_ns));
}

void AiCpu::finish() {
  const bool overflowed =
      !environment_.options.timing_only && ElementCopier(copy_, environment_.memory).run();
  if (overflowed && raw(copy_.overflow_flag) != 0) {
    constexpr std::uint32_t raised = 1;
    environment_.memory.write(copy_.overflow_flag, &raised, sizeof(raised));
  }
  environment_.tell(&ChipObserver::cpu_finished, *task_);
}

void AiCpu::on_wake() try {
  finish();
  listener_.task_ended(task_->stream, now() - task_->start);
} catch (const Error& error) {
  listener_.task_failed(task_->stream, error);
}

}  // namespace npusim
