// Shapes of far too many axes are refused early, and in few words.
#include <gmock/gmock.h>

#include "base/output_file.hpp"
#include "testbench/workload/npy.hpp"
#include "tests/host_rt/runtime_support.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {
namespace {

TEST(ManyAxes, InADescriptorsJsonAreRefusedBeforeTheRestIsRead) {
  std::string unfinished = R"({"shape": [)";
  for (std::size_t axis = 0; axis <= max_rank; ++axis) unfinished += "1, ";
  EXPECT_REFUSED(descriptor_from_json(unfinished), "shape has more axes than the limit, 25");
  const Descriptor most{.shape = Dims(max_rank, 1), .shape_range = {max_rank, Interval{1, 1}}};
  EXPECT_EQ(descriptor_from_json(to_json(most)), most);
}

TEST(ManyAxes, InANpyHeader) {
  const ScratchFolder folder;
  write_file(folder / "x.npy", npy_header(DType::int8, Dims(20'000, 1)) + "x");
  EXPECT_REFUSED(NpyReader(folder / "x.npy", DType::int8), "over 64 axes");
}

TEST(ManyAxes, InTheRuntimesCalls) {
  const Dims many(2'000'000, 1);
  const auto briefly = testing::ThrowsMessage<Error>(testing::SizeIs(testing::Lt(1000)));
  Runtime runtime(small_runtime_chip());
  const Tensor one = device_ints(runtime, {1});
  Executor executor(runtime);
  EXPECT_THAT([&] { runtime.tensor({.shape = many}); }, briefly);
  EXPECT_THAT([&] { runtime.strided_tensor({DType::int32, {many, many}, 1}); }, briefly);
  EXPECT_THAT([&] { one.with_view({many, many}); }, briefly);
  EXPECT_THAT([&] { executor.run(op::TensorMove{many}, {one}); }, briefly);
  EXPECT_THAT([&] { executor.run(op::Transpose{{1}, many}, {one}); }, briefly);
}

}  // namespace
}  // namespace npusim
