// Operators as values: their shapes, and the messages that refuse bad ones.
#include "kernels/op.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "kernels/kernel.hpp"
#include "tests/support/named_ops.hpp"

namespace npusim {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::int64_t huge = std::int64_t{1} << 62;

TEST(Op, RefusalsNameTheParameter) {
  const View pair = dense_view({2});
  const std::vector<std::pair<Op, std::string>> refused{
      {op::Transpose{{2, 3}, {0, 0}}, "perm [0, 0]"},
      {op::Transpose{{2, 3}, {0}}, "perm needs one entry"},
      {op::Transpose{Dims(26, 1), Dims(26, 0)}, "the limit is 25"},
      {op::TensorMove{{4, -1}}, "negative extent"},
      {op::TensorMove{{huge, huge, 0}}, "too large"},
      {op::Slice{{4}, {-1}, {2}}, "offsets [-1]"},
      {op::Slice{{4}, {INT64_MAX}, {2}}, "pass the end of input"},
      {op::StridedSlice{{4}, {0}, {4}, {0}}, "step [0]"},
      {op::BroadcastTo{{2}, {4}}, "does not broadcast"},
      {op::BroadcastTo{{1, 1}, {4}}, "does not broadcast"},
      {op::AsStrided{{2}, {huge}}, "strides"},
      {op::ViewCopy{pair, dense_view({3})}, "differs from dst shape"},
      {op::ViewCopy{pair, {{2}, {0}}}, "dst addresses one element twice"},
      {op::FusedCopy{pair, pair, {.blocks = -1}}, "tuning"},
      {op::Cast{{2}, DType::complex64}, "to_dtype is complex64"},
      {op::TransData{{4, 4}, {4, 4}, Format::nd, Format::nchw}, "to_format is NCHW"},
      {op::TransData{{4, 4}, {1, 1, 16, 0}}, "C0"},
      {op::TransData{{4, 40}, {1, 1, 16, 16}}, "has the shape [3, 1, 16, 16]"},
      {op::TransData{{4, 4}, {4, 1, 16}, Format::nchw, Format::nc1hwc0}, "four axes"},
      {op::TransData{{4, 4, 2, 2}, {4, 1, 1, 2, 2, 16}, Format::nd, Format::ndc1hwc0}, "five axes"},
      {op::TransData{{1, 2, 2, 4}, {4, 1, 16, 16}, Format::nhwc, Format::fractal_z_3d},
       "format is NHWC"},
      {named::mat_mul(4, 0, 4), "m, k and n"},
      {op::Named{"ReduceSum", {{4}}, {{"axes", Dims{1}}}}, "has no axis 1"},
      {named::slice_transpose({4, 4}, {0, 0}, {2, 2}, {1, 2}), "perm [1, 2]"},
  };
  for (const auto& entry : refused) {
    EXPECT_THAT([&] { validate_op(entry.first, DType::float16); },
                ThrowsMessage<Error>(HasSubstr(entry.second)));
  }
  EXPECT_THAT([] { validate_op(op::TensorMove{{1}}, DType::string); },
              ThrowsMessage<Error>(HasSubstr("no element size")));
}

TEST(Op, StridedSliceCutsAsPythonDoes) {
  const auto cut = [](std::int64_t begin, std::int64_t end, std::int64_t step) {
    return source_view(op::StridedSlice{{10}, {begin}, {end}, {step}});
  };
  EXPECT_EQ(cut(1, 99, 3), (View{{3}, {3}, 1}));
  EXPECT_EQ(cut(-3, -1, 1), (View{{2}, {1}, 7}));
  EXPECT_EQ(cut(99, -99, -4), (View{{3}, {-4}, 9}));
  EXPECT_EQ(cut(5, INT64_MIN, INT64_MIN), (View{{1}, {1}, 5}));
  EXPECT_EQ(cut(5, 2, 1).shape, Dims{0});
}

TEST(Op, KnowsItsOperands) {
  using Shapes = std::vector<Dims>;
  EXPECT_EQ(output_shape(op::Transpose{{2, 3, 4}, {2, 0, 1}}), (Dims{4, 2, 3}));
  EXPECT_EQ(output_shape(named::reduce_sum({2, 3, 4})), (Dims{3, 4}));
  EXPECT_EQ(output_shape(named::slice_transpose({9, 9}, {0, 0}, {2, 3}, {1, 0})), (Dims{3, 2}));
  EXPECT_EQ(input_shapes(op::AsStrided{{2, 3}, {10, 2}, 5}), Shapes{Dims{20}});
  EXPECT_EQ(input_shapes(named::mat_mul(2, 3, 4, true)), (Shapes{{2, 3}, {3, 4}, {4}}));
  EXPECT_EQ(output_dtype(op::Cast{{1}, DType::int8}, DType::float32), DType::int8);
  EXPECT_EQ(kernel_name(named::mat_mul(1, 1, 1, true)), "MatMulBiasRelu");
  EXPECT_EQ(kernel_name(op::FusedCopy{}), "FusedCopy");
}

}  // namespace
}  // namespace npusim
