// What --check adds to the estimate of a case's host memory.
#include <gtest/gtest.h>

#include "testbench/run/host_memory.hpp"

namespace npusim {
namespace {

std::int64_t bytes_for_checking(const View& output, const Chip& chip) {
  const auto layout = [](const View& view) {
    return TensorLayout{
        .dtype = DType::int8, .view = view, .storage_elements = least_storage(view)};
  };
  const Sequence copy{.entries = {{.inputs = {{0, layout(dense_view(output.shape))}},
                                   .output = {1, layout(output)}}}};
  return host_bytes_needed({}, copy, {.device = {.timing_only = true, .check = true}}, chip, 0);
}

TEST(CheckMemory, FollowsRangesRatherThanBytes) {
  const Chip chip = load_chip("910b2");
  EXPECT_LT(bytes_for_checking(dense_view({gib}), chip), 2 * gib + 128 * mib);
  // Each byte and each gap takes a record of 12 bytes.
  EXPECT_GT(bytes_for_checking({{gib}, {2}}, chip), 24 * gib);
}

TEST(CheckMemory, CountsTheBuffersThatTheDataCanFill) {
  Chip chip = load_chip("910b2");
  chip.vector_cores = 1024;
  chip.ub_kib = 4096;
  // A mark and a record for each byte of 4 GiB of buffers.
  EXPECT_GT(bytes_for_checking(dense_view({gib}), chip), 8 * gib);
  EXPECT_LT(bytes_for_checking(dense_view({kib}), chip), gib / 2);
}

}  // namespace
}  // namespace npusim
