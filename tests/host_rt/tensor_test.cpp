// Descriptors, storage, tensors and operands.
#include <array>
#include <limits>

#include "tests/host_rt/runtime_support.hpp"

namespace npusim {
namespace {

using testing::ElementsAre;

Descriptor full_descriptor() {
  return {.name = "w\"<1>\n",
          .dtype = DType::float16,
          .shape = {-1, 2, 16, 16},
          .format = Format::fractal_z,
          .placement = Placement::host,
          .origin_dtype = DType::float32,
          .origin_shape = Dims{-1, 24},
          .origin_format = Format::nchw,
          .shape_range = {{1, 8}, {2, 2}, {0}, {16, 16}},
          .origin_shape_range = {{1}, {24, 24}},
          .value_range = {{-5, 5}},
          .present_axes = "NC",
          .aliased_inputs = {0, 2},
          .attributes = {{"flag", true},
                         {"count", std::numeric_limits<std::int64_t>::min()},
                         {"whole", 2.0},
                         {"scale", 0.1},
                         {"text", std::string("é")},
                         {"axes", Dims{}}}};
}

TEST(Descriptors, DefaultToAnNdFloat32ScalarWhoseOriginIsItsStorage) {
  Descriptor descriptor;
  EXPECT_EQ(to_string(descriptor), "float32[] ND, on the device");
  descriptor.shape = {2, 3};
  EXPECT_EQ(descriptor.origin(), (Dims{2, 3}));
  descriptor.origin_shape = {6};
  EXPECT_EQ(descriptor.origin(), Dims{6});
}

TEST(Descriptors, KnowScalarEmptyAndUnknownShapes) {
  EXPECT_EQ(storage_bytes({}), 4);
  EXPECT_EQ(storage_bytes({.shape = {3, 0}}), 0);
  EXPECT_FALSE(is_unknown({3, 0}));
  EXPECT_TRUE(is_unknown({3, unknown_extent}));
  EXPECT_TRUE(is_unknown({unknown_rank}));
  EXPECT_REFUSED(storage_bytes({.shape = {3, -1}}), "known shape");
  EXPECT_REFUSED(storage_bytes({.shape = {1LL << 40, 1LL << 40}}), "64 bits");
  EXPECT_REFUSED(storage_bytes({.shape = {1LL << 62}}), "64 bits");
}

TEST(Descriptors, ValidationNamesTheMember) {
  EXPECT_NO_THROW(validate(full_descriptor()));
  const std::vector<std::pair<Descriptor, std::string>> cases{
      {{.shape = {2, -2}}, "shape is [2, -2]"},
      {{.shape = Dims(26, 1)}, "limit is 25"},
      {{.origin_shape = Dims{-3}}, "origin_shape is [-3]"},
      {{.shape = {-1, 2}, .shape_range = {{1, 2}}}, "shape_range needs one entry"},
      {{.shape = {-2}, .shape_range = {{1, 2}}}, "shape_range needs one entry"},
      {{.shape = {-1}, .shape_range = {{3, 2}}}, "empty range 3 to 2"},
      {{.shape = {5}, .shape_range = {{1, 2}}}, "does not suit axis 0"},
      {{.shape = {2}, .value_range = {{0, 1}}}, "value_range needs one entry"},
      {{.origin_format = Format::nchw, .present_axes = "HC"}, "present_axes 'HC'"},
      {{.aliased_inputs = {-1}}, "aliased_inputs"},
      {{.attributes = {{"x", std::numeric_limits<double>::infinity()}}}, "attribute 'x'"}};
  for (const auto& it : cases) EXPECT_REFUSED(validate(it.first), it.second);
}

TEST(Descriptors, ConcreteShapesAreCheckedAgainstRanges) {
  const Descriptor declared{.shape = {-1, 4}, .shape_range = {{1, 8}, {4, 4}}};
  EXPECT_NO_THROW(check_against(declared, {.shape = {8, 4}}));
  EXPECT_NO_THROW(check_against({.shape = {unknown_rank}}, {.shape = {9, 9, 9}}));
  EXPECT_REFUSED(check_against(declared, {.shape = {9, 4}}), "outside its range, 1 to 8");
  EXPECT_REFUSED(check_against(declared, {.shape = {8, 5}}), "must be [-1, 4]");
  EXPECT_REFUSED(check_against(declared, {.shape = {8}}), "must be [-1, 4]");
  EXPECT_REFUSED(check_against(declared, {.dtype = DType::int8, .shape = {8, 4}}), "dtype");
  EXPECT_REFUSED(check_against(declared, {.shape = {8, 4}, .format = Format::nc}), "format");
  const Descriptor origin{.shape = {-2}, .origin_shape = Dims{-1}, .origin_shape_range = {{2}}};
  EXPECT_REFUSED(check_against(origin, {.shape = {1}}), "origin_shape [1] lies outside");
}

TEST(Descriptors, LowRanksAreLiftedToTheFormat) {
  const auto lifted = [](const Dims& shape, Format format, const std::string& axes = "") {
    return lifted_shape({.shape = shape, .origin_format = format, .present_axes = axes});
  };
  EXPECT_EQ(lifted({}, Format::nchw), (Dims{1, 1, 1, 1}));
  EXPECT_EQ(lifted({7}, Format::nchw), (Dims{1, 7, 1, 1}));
  EXPECT_EQ(lifted({7, 8, 9}, Format::nchw), (Dims{1, 7, 8, 9}));
  EXPECT_EQ(lifted({7}, Format::nhwc), (Dims{1, 1, 1, 7}));
  EXPECT_EQ(lifted({7, 8}, Format::nchw, "NW"), (Dims{7, 1, 1, 8}));
  EXPECT_EQ(lifted({7, 8}, Format::nd), (Dims{7, 8}));
  EXPECT_REFUSED(lifted({7, 8}, Format::nchw, "C"), "which 2 axes");
  EXPECT_REFUSED(lifted({1, 2, 3, 4}, Format::ncdhw), "which 4 axes");
}

TEST(Descriptors, PrintOriginBesideStorage) {
  EXPECT_EQ(to_string({.name = "w",
                       .dtype = DType::float16,
                       .shape = {2, 3, 16, 16},
                       .format = Format::fractal_nz,
                       .origin_shape = Dims{40, 24}}),
            "w: float16[2, 3, 16, 16] FRACTAL_NZ, from [40, 24] ND, on the device");
}

TEST(Descriptors, SurviveJson) {
  EXPECT_NE(full_descriptor(), Descriptor{});
  EXPECT_EQ(descriptor_from_json(to_json(full_descriptor())), full_descriptor());
  EXPECT_EQ(descriptor_from_json(to_json({})), Descriptor{});
  EXPECT_EQ(descriptor_from_json("{}"), Descriptor{});
}

TEST(Descriptors, BadJsonIsRefusedByName) {
  EXPECT_REFUSED(descriptor_from_json("{\"shape\": [1,"), "JSON object");
  EXPECT_REFUSED(descriptor_from_json(std::string(100000, '[')), "nests deeper");
  EXPECT_REFUSED(descriptor_from_json(R"({"shape": [1.5]})"), "'shape': 1.5");
  EXPECT_REFUSED(descriptor_from_json(R"({"shape": [18446744073709551615]})"), "64-bit");
  EXPECT_REFUSED(descriptor_from_json(R"({"shape": 3})"), "'shape': 3 is the wrong kind");
  EXPECT_REFUSED(descriptor_from_json(R"({"shap": [3]})"), "'shap'");
  EXPECT_REFUSED(descriptor_from_json(R"({"placement": "moon"})"), "moon");
  EXPECT_REFUSED(descriptor_from_json(R"({"shape": [-7]})"), "shape is [-7]");
  EXPECT_REFUSED(to_json({.name = "\xff"}), "UTF-8");
}

TEST(Tensors, CopiesShareStorageAndClonesDoNot) {
  const Tensor first = host_ints({2});
  const Tensor view = first.with_view({{1}, {1}, 1});
  const Tensor clone = view.clone();
  first.storage().write(0, host_ints({2}, 7).storage().host_bytes());
  EXPECT_THAT(view.values<std::int32_t>(), ElementsAre(8));
  EXPECT_THAT(clone.values<std::int32_t>(), ElementsAre(1));
}

TEST(Tensors, AdoptedStorageIsDeletedOnceAfterItsLastSharer) {
  std::array<std::byte, 8> bytes{};
  int deleted = 0;
  Storage part;
  {
    const Tensor tensor({.shape = {2}}, Storage::adopt(bytes, [&] { ++deleted; }));
    part = tensor.storage().slice(4, 4);
  }
  EXPECT_EQ(deleted, 0);
  part = {};
  EXPECT_EQ(deleted, 1);
}

TEST(Tensors, BorrowedStorageIsTheCallersMemory) {
  Ints values{1, 2};
  const Tensor tensor({.dtype = DType::int32, .shape = {2}},
                      Storage::borrow(std::as_writable_bytes(std::span(values))));
  values[1] = 9;
  EXPECT_THAT(tensor.values<std::int32_t>(), ElementsAre(1, 9));
  EXPECT_EQ(tensor.descriptor().placement, Placement::host);
}

TEST(Tensors, NothingReachesPastItsStorage) {
  const Tensor tensor = host_ints({4});
  EXPECT_REFUSED(Tensor({.shape = {5}}, tensor.storage()), "needs 20 bytes");
  EXPECT_REFUSED(Tensor({.shape = {2}, .origin_shape = Dims{3}}, tensor.storage()), "origin_shape");
  EXPECT_REFUSED(Tensor::on_host({.shape = {1}}, Ints{1, 2}), "too many");
  EXPECT_REFUSED(tensor.with_view({{3}, {2}}), "storage holds 4");
  EXPECT_REFUSED(tensor.with_view({{2}, {2}}).data(), "not contiguous");
  EXPECT_REFUSED(tensor.storage().slice(8, 9), "do not lie in");
  EXPECT_REFUSED(tensor.storage().address(), "not on the device");
  EXPECT_REFUSED(Storage::unbacked(8).host_bytes(), "no memory behind it");
}

TEST(Tensors, AStringsLengthIsItsBuffers) {
  const Tensor text = Tensor::on_host({.dtype = DType::string, .shape = {2}},
                                      std::vector<char>{'a', 'b', 0, 'c', 0});
  EXPECT_EQ(text.bytes(), 5);
  EXPECT_EQ(text.clone().bytes(), 5);
  EXPECT_REFUSED(text.layout(), "string");
}

TEST(Tensors, APrivateFormatIsContiguousAndSpansItsPadding) {
  const Tensor tensor = Tensor::on_host({.dtype = DType::float16,
                                         .shape = {1, 1, 16, 16},
                                         .format = Format::fractal_nz,
                                         .origin_shape = Dims{3, 5}});
  EXPECT_EQ(tensor.shape(), (Dims{3, 5}));
  EXPECT_EQ(tensor.bytes(), 512);
  EXPECT_TRUE(tensor.with_view({{5, 3}, {1, 5}}).is_contiguous());
}

TEST(Tensors, AViewThatIsDenseInSomeOrderIsPickedAsFlatMemory) {
  const Tensor storage = host_ints({30});
  const Tensor flat = pick_as_contiguous(storage.with_view({{3, 1, 2}, {1, 0, 3}, 4}));
  EXPECT_EQ(flat.view(), dense_view({6}, 4));
  EXPECT_EQ(flat.storage().allocation(), storage.storage().allocation());
  EXPECT_REFUSED(pick_as_contiguous(storage.with_view({{3, 2}, {1, 4}})), "not dense");
  EXPECT_REFUSED(pick_as_contiguous(storage.with_view({{3, 2}, {1, 0}})), "not dense");
  EXPECT_REFUSED(pick_as_contiguous(storage.with_view({{3}, {-1}, 2})), "not dense");
}

class Operands : public RuntimeFixture {};

TEST_F(Operands, ADeviceTensorKeepsBothShapesAndSpansItsStorageShape) {
  const Descriptor descriptor{.dtype = DType::float16,
                              .shape = {1, 1, 16, 16},
                              .format = Format::fractal_nz,
                              .origin_shape = Dims{3, 5}};
  const Tensor tensor(descriptor, runtime.allocate(4096));
  EXPECT_EQ(operand(tensor).descriptor, descriptor);
  EXPECT_EQ(operand(tensor).buffer.bytes(), 512);
}

TEST_F(Operands, AContiguousViewStartsAtItsOffset) {
  const Tensor whole = device_ints(runtime, {4, 4});
  const CallOperand row = operand(whole.with_view({{4}, {1}, 8}));
  EXPECT_EQ(row.descriptor.shape, Dims{4});
  EXPECT_EQ(row.buffer.address(), whole.storage().address() + 32);
  EXPECT_REFUSED(operand(whole.with_view({{4}, {4}})), "not contiguous");
}

TEST_F(Operands, AForcedTypeMustHaveTheSameSize) {
  const Tensor tensor = device_ints(runtime, {4});
  EXPECT_EQ(operand(tensor, DType::float32).descriptor.dtype, DType::float32);
  EXPECT_EQ(operand(tensor, DType::float32).descriptor.origin_dtype, DType::int32);
  EXPECT_REFUSED(operand(tensor, DType::int64), "another size");
}

TEST_F(Operands, ADeviceTensorWithoutAxesIsNd) {
  const Tensor scalar = runtime.tensor({.shape = {1},
                                        .format = Format::nchw,
                                        .origin_shape = Dims{},
                                        .origin_format = Format::nchw});
  EXPECT_EQ(operand(scalar).descriptor, Descriptor{});
}

TEST_F(Operands, ABareNumberTakesTheOperatorsTypeAndAHostScalarKeepsItsOwn) {
  const CallOperand number = scalar_operand(1.5, DType::float16);
  EXPECT_EQ(number.descriptor, Descriptor{.dtype = DType::float16});
  EXPECT_THAT(Tensor(number.descriptor, number.buffer).values<std::uint16_t>(),
              ElementsAre(0x3e00));
  EXPECT_EQ(operand(host_ints({})).descriptor, Descriptor{.dtype = DType::int32});
  EXPECT_REFUSED(scalar_operand(true, DType::complex64), "complex64");
  EXPECT_REFUSED(operand(host_ints({2})), "has axes");
}

TEST_F(Operands, ASmallHostTensorIsAnNdSnapshot) {
  const Tensor perm =
      Tensor::on_host({.dtype = DType::int32, .shape = {2}, .format = Format::nchw}, Ints{1, 0});
  const CallOperand taken = host_operand(perm);
  perm.storage().host_bytes()[0] = std::byte{7};
  EXPECT_EQ(taken.buffer.host_bytes()[0], std::byte{1});
  EXPECT_EQ(taken.descriptor,
            (Descriptor{.dtype = DType::int32, .shape = {2}, .placement = Placement::host}));
  EXPECT_FALSE(taken.constant);
  EXPECT_TRUE(constant_operand(perm).constant);
  EXPECT_REFUSED(host_operand(device_ints(runtime, {2})), "must be on the host");
}

}  // namespace
}  // namespace npusim
