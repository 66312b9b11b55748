// Each layout operator, restated as the view of its input that it makes dense.
// These need a valid operator.
#pragma once

#include "kernels/op.hpp"

namespace npusim {

View source_view(const op::Transpose& transpose);
View source_view(const op::Slice& slice);
View source_view(const op::StridedSlice& slice);
View source_view(const op::BroadcastTo& broadcast);
View source_view(const op::AsStrided& strided);

}  // namespace npusim
