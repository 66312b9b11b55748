// A planner picks the kernels that copy a strided view.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/op.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim {

// A view of a storage, without its address.
struct TensorLayout {
  DType dtype = DType::float32;
  View view;
  std::int64_t storage_elements = 0;
  Format format = Format::nd;

  bool operator==(const TensorLayout&) const = default;
};

inline TensorLayout dense_layout(DType dtype, const Dims& shape) {
  return {dtype, dense_view(shape), element_count(shape)};
}

// Where a copy's destination lies.
enum class Aliasing : std::uint8_t {
  separate,      // shares no byte with the source
  same_address,  // its first element is the source's, and it may overlap it
  overlapping,   // may overlap the source in any other way
};

// Without `dst`, a dense copy of `src` is wanted.
struct CopyRequest {
  TensorLayout src;
  std::optional<TensorLayout> dst;
  Aliasing aliasing = Aliasing::separate;
  // Both storages start on a multiple of this, which is at most the widest element of a kernel.
  std::int64_t alignment_bytes = 8;

  bool may_overlap() const { return dst && aliasing != Aliasing::separate; }
  bool operator==(const CopyRequest&) const = default;
};

struct Step {
  Op op;
  DType dtype = DType::float32;  // that it takes its input for, which need not be the tensor's

  bool operator==(const Step&) const = default;
};

// A chain. The first step reads from element `base` of the source's storage, and each other step
// reads what the one before it left in the workspace. The last writes the result: a new dense
// tensor or, with `dst`, from the element at that view's offset on. Views inside a step count from
// those places. Without steps there is nothing to copy, and a dense result aliases the source.
struct Plan {
  std::int64_t base = 0;
  std::vector<Step> steps;
  std::string rule;  // why, in a few words

  bool operator==(const Plan&) const = default;
};

struct Planner {
  std::string name;
  std::string description;
  // Receives only requests that validate_request accepts, and that have elements to copy.
  std::function<Plan(const CopyRequest&, const Chip&)> plan;
};

// Throws, naming the cause, for an invalid view or a destination that cannot take the source.
void validate_request(const CopyRequest& request);

// Validates, then plans. A copy between views that may overlap is made to pass through the
// workspace, whatever the planner, so its result is as if the source had been read first.
Plan make_plan(const Planner& planner, const CopyRequest& request, const Chip& chip);

// Adds a planner to the built-in ones, or replaces the one of its name.
void register_planner(Planner planner);
// Throws, with a suggestion, for an unknown name.
Planner find_planner(std::string_view name);
std::vector<Planner> all_planners();

}  // namespace npusim
