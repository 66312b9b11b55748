#include "host_rt/planners/planner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "host_rt/planners/axes.hpp"

namespace npusim {
namespace {

// Strides say nothing about a private format: its elements lie in order.
void ignore_private_strides(TensorLayout& layout) {
  if (is_private(layout.format)) layout.view.strides = dense_strides(layout.view.shape);
}

CopyRequest without_private_strides(CopyRequest request) {
  ignore_private_strides(request.src);
  if (request.dst) ignore_private_strides(*request.dst);
  return request;
}

void validate_layout(TensorLayout layout) {
  if (layout.dtype == DType::string) fail("dtype string has no element size, so it has no layout");
  if (layout.storage_elements < 0) {
    fail("storage is {}, and cannot be negative", layout.storage_elements);
  }
  validate_view(layout.view, layout.storage_elements);
  ignore_private_strides(layout);
  validate_view(layout.view, layout.storage_elements);
  byte_size(layout.view.shape, layout.dtype);
  checked_multiply(layout.storage_elements, element_bytes(layout.dtype),
                   "the size in bytes of the storage that holds these strides");
}

bool broadcasts_to(const Dims& from, const Dims& to) {
  if (element_count(from) == 1 && element_count(to) == 1) return true;
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t a, std::int64_t b) { return a == b || a == 1; });
}

void refuse_self_overlap(const View& dst) {
  const std::optional<bool> twice = addresses_an_element_twice(dst);
  if (twice == false) return;
  fail("dst with shape {} and strides {} {}", format_dims(dst.shape), format_dims(dst.strides),
       twice ? "addresses one element twice, so the result would depend on the order of writes"
             : "interleaves too many axes to prove that it addresses no element twice");
}

void validate_destination(const TensorLayout& src, const TensorLayout& dst) {
  try {
    validate_layout(dst);
  } catch (const Error& error) {
    fail(error.code(), "dst: {}", error.what());
  }
  if (!broadcasts_to(src.view.shape, dst.view.shape)) {
    fail("shape {} does not broadcast to the shape of dst, {}", format_dims(src.view.shape),
         format_dims(dst.view.shape));
  }
  if (src.dtype != dst.dtype && !(is_castable(src.dtype) && is_castable(dst.dtype))) {
    fail("dst has dtype {}, and Cast cannot make that from {}", dtype_name(dst.dtype),
         dtype_name(src.dtype));
  }
  if (src.format != dst.format && src.format != Format::nd) {
    fail("a source in format {} cannot be copied to a dst in format {}", format_name(src.format),
         format_name(dst.format));
  }
  if (!is_private(dst.format)) refuse_self_overlap(dst.view);
}

template <class ViewOp>
std::vector<Step> through_workspace(const ViewOp& copy, DType dtype) {
  ViewOp read = copy;
  ViewOp write = copy;
  read.dst = write.src = dense_view(copy.dst.shape);
  return {{read, dtype}, {write, dtype}};
}

// A lone step would overwrite parts of an aliased source that it has yet to read.
std::vector<Step> through_workspace(const Step& step) {
  if (const auto* copy = std::get_if<op::ViewCopy>(&step.op)) {
    return through_workspace(*copy, step.dtype);
  }
  if (const auto* copy = std::get_if<op::FusedCopy>(&step.op)) {
    return through_workspace(*copy, step.dtype);
  }
  return {step, {op::TensorMove{output_shape(step.op)}, output_dtype(step.op, step.dtype)}};
}

}  // namespace

void validate_request(const CopyRequest& request) {
  validate_layout(request.src);
  if (request.dst) validate_destination(request.src, *request.dst);
}

Plan make_plan(const Planner& planner, const CopyRequest& request, const Chip& chip) {
  validate_request(request);
  const View& result = request.dst ? request.dst->view : request.src.view;
  if (element_count(result.shape) == 0) {
    return {.base = request.src.view.offset, .rule = "no elements"};
  }
  Plan plan = planner.plan(without_private_strides(request), chip);
  if (request.may_overlap() && plan.steps.size() == 1) {
    plan.steps = through_workspace(plan.steps.front());
    plan.rule += "; through the workspace, as source and destination overlap";
  }
  return plan;
}

}  // namespace npusim
