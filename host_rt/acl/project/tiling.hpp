// Calls a project's own functions for one use of its operator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/shape.hpp"
#include "host_rt/acl/project/project.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::acl {

gert::Tensor described_tensor(DType dtype, const Dims& shape);

// A tensor whose type is undefined takes that of the first combination that fits the rest.
struct ProjectCall {
  gert::OperatorContext::Ports inputs;
  gert::OperatorContext::Ports outputs;
  std::vector<ops::OpAttrDef::Value> attributes;
};

// Returns the number of the combination, and fills in undefined types. Throws if none fits.
std::size_t settle_types(const Project& project, ProjectCall& call);
// Fills in the outputs' shapes. Throws if the project cannot.
void infer_shapes(const Project& project, ProjectCall& call);

struct ProjectTiling {
  ascendc::OperatorEntry entry;
  std::uint64_t key = 0;
  std::int64_t blocks = 0;
  std::vector<std::byte> data;  // padded with zeros to what a kernel may read
  std::int64_t workspace_bytes = 0;
};

std::int64_t tiling_capacity_bytes();
ProjectTiling tile_project(const Project& project, ProjectCall call, const Chip& chip,
                           std::int64_t cores);

}  // namespace npusim::acl
