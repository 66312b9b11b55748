#include "testbench/workload/sequence.hpp"

#include <fmt/format.h>

#include <utility>

namespace npusim {

TensorUse Sequence::add_tensor(std::string name, const op::TensorType& type,
                               SequenceTensor::Start start) {
  const std::int64_t elements = element_count(type.shape);
  tensors.push_back({std::move(name), type.dtype, elements, start});
  return {tensors.size() - 1, {type.dtype, dense_view(type.shape), elements}};
}

bool may_overlap(const TensorUse& a, const TensorUse& b) {
  const auto is_empty = [](const TensorUse& use) {
    return element_count(use.layout.view.shape) == 0;
  };
  if (a.tensor != b.tensor || is_empty(a) || is_empty(b)) return false;
  const auto ends_before = [](const TensorLayout& first, const TensorLayout& second) {
    return (reach(first.view).last + 1) * element_bytes(first.dtype) <=
           reach(second.view).first * element_bytes(second.dtype);
  };
  return !ends_before(a.layout, b.layout) && !ends_before(b.layout, a.layout);
}

CopyRequest request_of(const SequenceEntry& entry) {
  const TensorLayout& src = entry.inputs.front().layout;
  const TensorLayout& dst = entry.output.layout;
  if (!entry.into) return {src};
  if (!may_overlap(entry.inputs.front(), entry.output)) return {src, dst};
  const bool same_start =
      src.view.offset * element_bytes(src.dtype) == dst.view.offset * element_bytes(dst.dtype);
  return {src, dst, same_start ? Aliasing::same_address : Aliasing::overlapping};
}

std::string message_start(const SequenceEntry& entry) {
  if (entry.place.empty()) return "";
  if (entry.from.line.empty()) return entry.place + ": ";
  return fmt::format("{} ({}): ", entry.place, entry.from.line);
}

}  // namespace npusim
