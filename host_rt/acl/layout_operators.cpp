// The built-in aclnn operators. Each works out views, and leaves their copy to the planner.
#include "host_rt/acl/include/npusim/layout_operators.h"

#include <algorithm>

#include "host_rt/acl/include/npusim/operator_api.h"
#include "host_rt/acl/operands.hpp"

namespace npusim::acl {
namespace {

constexpr std::size_t most_axes = 8;

class Copies {
 public:
  explicit Copies(Session& session)
      : session_(session), executor_(std::make_shared<Executor>(session.runtime())) {}

  Tensor tensor(const aclTensor* given, std::string_view name) const {
    Tensor found = tensor_of(session_, given, name);
    if (found.shape().size() > most_axes) fail("{} has more than {} axes", name, most_axes);
    return found;
  }

  // It casts and broadcasts.
  void copy(const Tensor& dst, const Tensor& src) {
    executor_->copy(dst, src, session_.supervisor().planner());
  }
  void copy_view(const aclTensor* out, const Tensor& x, View view) {
    const Tensor dst = tensor(out, "out");
    if (dst.shape() != view.shape || dst.dtype() != x.dtype()) {
      fail("out is {}{}, and must be {}{}", dtype_name(dst.dtype()), format_dims(dst.shape()),
           dtype_name(x.dtype()), format_dims(view.shape));
    }
    if (dst.bytes() > 0) copy(dst, x.with_view(std::move(view)));
  }

  aclOpExecutor executor() const {
    return {executor_->workspace_bytes(), std::bind_front(&Executor::launch, executor_)};
  }

 private:
  Session& session_;
  std::shared_ptr<Executor> executor_;
};

aclnnStatus prepare_copies(std::string_view op, std::uint64_t* workspace_bytes,
                           aclOpExecutor** executor, const std::function<void(Copies&)>& add) {
  return prepare_executor(op, workspace_bytes, executor, [&](Session& session) {
    Copies copies(session);
    add(copies);
    return copies.executor();
  });
}

std::size_t axis_of(std::int64_t axis, const Dims& shape) {
  const std::int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) fail("the shape {} has no axis {}", format_dims(shape), axis);
  return axis < 0 ? axis + rank : axis;
}

View permuted(const View& view, const Dims& axes) {
  View result{.offset = view.offset};
  std::vector<bool> taken(view.shape.size());
  for (const std::int64_t named : axes) {
    const std::size_t axis = axis_of(named, view.shape);
    if (taken[axis]) break;
    taken[axis] = true;
    result.shape.push_back(view.shape[axis]);
    result.strides.push_back(view.strides[axis]);
  }
  if (result.shape.size() != axes.size() || axes.size() != view.shape.size()) {
    fail("{} is no order of the axes of {}", format_dims(axes), format_dims(view.shape));
  }
  return result;
}

// An extent of -1 stays as it is.
View expanded(const View& view, const Dims& size) {
  View result{size, Dims(size.size(), 0), view.offset};
  bool fits = size.size() >= view.shape.size();
  for (std::size_t back = 1; fits && back <= view.shape.size(); ++back) {
    const std::int64_t own = view.shape[view.shape.size() - back];
    std::int64_t& extent = result.shape[size.size() - back];
    if (extent == -1) extent = own;
    if (extent == own) result.strides[size.size() - back] = view.strides[view.shape.size() - back];
    fits = extent == own || own == 1;
  }
  if (!fits) fail("{} cannot expand to {}", format_dims(view.shape), format_dims(size));
  return result;
}

// As in Python, with a step above 0.
View sliced(View view, std::int64_t named_axis, std::int64_t start, std::int64_t end,
            std::int64_t step) {
  const std::size_t axis = axis_of(named_axis, view.shape);
  if (step < 1) fail("a step is {}, and must be at least 1", step);
  const std::int64_t extent = view.shape[axis];
  const auto place = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + extent : at, 0, extent);
  };
  const std::int64_t length = place(end) - place(start);
  view.shape[axis] = length > 0 ? (length - 1) / step + 1 : 0;
  view.offset += place(start) * view.strides[axis];
  if (view.shape[axis] > 1) view.strides[axis] *= step;
  return view;
}

void concatenate(Copies& copies, const aclTensorList& list, std::int64_t named_axis,
                 const Tensor& out) {
  const std::size_t axis = axis_of(named_axis, out.shape());
  std::int64_t filled = 0;
  for (const aclTensor* entry : list.tensors) {
    const Tensor part = copies.tensor(entry, "a tensor of the list");
    if (part.shape() == Dims{0}) continue;
    const std::int64_t extent = axis < part.shape().size() ? part.shape()[axis] : 0;
    const View place = sliced(out.view(), named_axis, filled, filled + extent, 1);
    if (place.shape != part.shape()) {
      fail("{} does not fit into out, {}, from {} on", format_dims(part.shape()),
           format_dims(out.shape()), filled);
    }
    if (part.bytes() > 0) copies.copy(out.with_view(place), part);
    filled += extent;
  }
  if (filled != out.shape()[axis]) {
    fail("the list fills {} of the {} along out's axis", filled, out.shape()[axis]);
  }
}

}  // namespace
}  // namespace npusim::acl

using namespace npusim;
using namespace npusim::acl;

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor* dst, const aclTensor* src,
                                             uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return prepare_copies("InplaceCopy", workspace_bytes, executor, [&](Copies& copies) {
    copies.copy(copies.tensor(dst, "selfRef"), copies.tensor(src, "src"));
  });
}

aclnnStatus aclnnPermuteGetWorkspaceSize(const aclTensor* x, const aclIntArray* axes,
                                         aclTensor* out, uint64_t* workspace_bytes,
                                         aclOpExecutor** executor) {
  return prepare_copies("Permute", workspace_bytes, executor, [&](Copies& copies) {
    const Tensor self = copies.tensor(x, "self");
    copies.copy_view(out, self, permuted(self.view(), operand(axes, "dims").values));
  });
}

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* x, aclDataType type, aclTensor* out,
                                      uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return prepare_copies("Cast", workspace_bytes, executor, [&](Copies& copies) {
    const Tensor self = copies.tensor(x, "self");
    const Tensor result = copies.tensor(out, "out");
    if (result.dtype() != dtype_from(type) || result.shape() != self.shape()) {
      fail("out must be {}{}", dtype_name(dtype_from(type)), format_dims(self.shape()));
    }
    copies.copy(result, self);
  });
}

aclnnStatus aclnnExpandGetWorkspaceSize(const aclTensor* x, const aclIntArray* size, aclTensor* out,
                                        uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return prepare_copies("Expand", workspace_bytes, executor, [&](Copies& copies) {
    const Tensor self = copies.tensor(x, "self");
    copies.copy_view(out, self, expanded(self.view(), operand(size, "size").values));
  });
}

aclnnStatus aclnnSliceGetWorkspaceSize(const aclTensor* x, int64_t axis, int64_t start, int64_t end,
                                       int64_t step, aclTensor* out, uint64_t* workspace_bytes,
                                       aclOpExecutor** executor) {
  return prepare_copies("Slice", workspace_bytes, executor, [&](Copies& copies) {
    const Tensor self = copies.tensor(x, "self");
    copies.copy_view(out, self, sliced(self.view(), axis, start, end, step));
  });
}

aclnnStatus aclnnSliceV2GetWorkspaceSize(const aclTensor* x, const aclIntArray* starts,
                                         const aclIntArray* ends, const aclIntArray* axes,
                                         const aclIntArray* steps, aclTensor* out,
                                         uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return prepare_copies("SliceV2", workspace_bytes, executor, [&](Copies& copies) {
    const Tensor self = copies.tensor(x, "self");
    const std::size_t count = operand(axes, "axes").values.size();
    for (const aclIntArray* list : {starts, ends, steps}) {
      if (operand(list, "starts, ends or steps").values.size() != count) {
        fail("starts, ends, axes and steps differ in length");
      }
    }
    View view = self.view();
    for (std::size_t i = 0; i < count; ++i) {
      view = sliced(view, axes->values[i], starts->values[i], ends->values[i], steps->values[i]);
    }
    copies.copy_view(out, self, view);
  });
}

aclnnStatus aclnnCatGetWorkspaceSize(const aclTensorList* list, int64_t axis, aclTensor* out,
                                     uint64_t* workspace_bytes, aclOpExecutor** executor) {
  return prepare_copies("Cat", workspace_bytes, executor, [&](Copies& copies) {
    concatenate(copies, operand(list, "tensors"), axis, copies.tensor(out, "out"));
  });
}

#define NPUSIM_SECOND_PHASE(Name)                                                             \
  aclnnStatus aclnn##Name(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor, \
                          aclrtStream stream) {                                               \
    return run_executor(__func__, workspace, workspace_bytes, executor, stream);              \
  }
NPUSIM_SECOND_PHASE(InplaceCopy)
NPUSIM_SECOND_PHASE(Permute)
NPUSIM_SECOND_PHASE(Cast)
NPUSIM_SECOND_PHASE(Expand)
NPUSIM_SECOND_PHASE(Slice)
NPUSIM_SECOND_PHASE(SliceV2)
NPUSIM_SECOND_PHASE(Cat)
