#include "testbench/workload/expression/view_expression.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(ViewExpression, KeepsTheTypeAndTheStorageItStartsFrom) {
  const TensorLayout expected{
      DType::float16, {{8, 12, 192, 64}, {294912, 64, 1536, 1}}, 8 * 384 * 768};
  EXPECT_EQ(parse_view_expression(" torch.half[8, 384,12,64].permute(0,2,1,3)[:, :, ::2] "),
            expected);
}

TEST(ViewExpression, GivesPyTorchsStrides) {
  const std::vector<std::pair<std::string, View>> table{
      {"", {{2, 3, 4}, {12, 4, 1}}},
      {".permute((2, 0, -2)).contiguous()", {{4, 2, 3}, {1, 12, 4}}},
      {".transpose(dim1=0, dim0=-1)", {{4, 3, 2}, {1, 4, 12}}},
      {".mT", {{2, 4, 3}, {12, 1, 4}}},
      {"[1].t()", {{4, 3}, {1, 4}, 12}},
      {".movedim(0, 2)", {{3, 4, 2}, {4, 1, 12}}},
      {"[..., 1:99:2]", {{2, 3, 2}, {12, 4, 2}, 1}},
      {"[-1, None, :-1]", {{1, 2, 4}, {12, 4, 1}, 12}},
      {"[1, 2, 3]", {{}, {}, 23}},
      {"[:, 2:1]", {{2, 0, 4}, {12, 4, 1}, 8}},
      {".narrow(2, -3, 2).select(0, 1)", {{3, 2}, {4, 1}, 13}},
      {".unsqueeze(1).expand(1, -1, 5, 3, 4)", {{1, 2, 5, 3, 4}, {24, 12, 0, 4, 1}}},
      {"[:1, :1].squeeze()", {{4}, {1}}},
      {"[:1, :1].squeeze(1).squeeze(-1)", {{1, 4}, {12, 1}}},
      {"[..., :2].view(-1, 1, 2)", {{6, 1, 2}, {4, 2, 1}}},
      {".flatten(1).unflatten(1, (2, 2*3))", {{2, 2, 6}, {12, 6, 1}}},
      {".unfold(2, 2, 1)", {{2, 3, 3, 2}, {12, 4, 1, 1}}},
      {".diagonal(1, 1, 2)", {{2, 3}, {12, 5}, 1}},
      {".diagonal(offset=-1, dim1=1, dim2=2)", {{2, 2}, {12, 5}, 4}},
      {"[1].as_strided([3, 2], (2, 5))", {{3, 2}, {2, 5}, 12}},
      {".split([1, 3], dim=-1)[1]", {{2, 3, 3}, {12, 4, 1}, 1}},
      {".chunk(3, 2)[-1]", {{2, 3, 2}, {12, 4, 1}, 2}},
      {".tensor_split(3, axis=2)[1]", {{2, 3, 1}, {12, 4, 1}, 2}},
      {".unbind(1)[2].moveaxis(0, 1)  # keys", {{4, 2}, {1, 12}, 8}},
      {".view(24 // (2 + 2), -1)[(None, -7 // 2)]", {{1, 4}, {24, 1}, 8}},
      {".view_as(bool[4, 6]).as_strided([2], [5], None)", {{2}, {5}}},
      {"[0, 0, 1].transpose(0, -1).squeeze(0).unfold(0, 1, 1)", {{1}, {1}, 1}},
      {".contiguous().to('npu:0').swapdims(0, 2)", {{4, 3, 2}, {1, 4, 12}}},
      {".view(*(2, 1), *[], 2**2, -1).permute((0, 1) + torch.Size([*[3], 2]))",
       {{2, 1, 3, 4}, {12, 12, 1, 3}}},
      {".tensor_split(torch.tensor([1]), 1)[1].narrow(0, torch.tensor(1), 1)",
       {{1, 2, 4}, {12, 4, 1}, 16}},
      {"[slice(1), -2**1, slice(None, None, 2)].to(torch.device('npu', 0))", {{1, 2}, {12, 2}, 4}},
      // PyTorch has no negative strides; these are NumPy's.
      {".flip(0, 2)", {{2, 3, 4}, {-12, 4, -1}, 15}},
      {"[0, 0, ::-3]", {{2}, {-3}, 3}},
  };
  for (const auto& [calls, view] : table) {
    EXPECT_EQ(parse_view_expression("int8[2,3,4]" + calls).view, view) << calls;
  }
}

TEST(ViewExpression, RefusalsNameThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> table{
      {"float17[2]", "did you mean 'float16'?"},
      {"torch.randn(2, 3)[0]", "starts with a type and a shape"},
      {"int8[2,3", "column 9: expected ',' or ']'"},
      {"int8[2,-3]", "negative extent"},
      {"int8[99999999999999999999]", "64 bits"},
      {"int8[2,3].permte(1,0)", "column 11, permte: unknown method; did you mean 'permute'?"},
      {"int8[2,3].permute(0,0)", "named twice"},
      {"int8[2,3].transpose(0)", "dim1 is missing"},
      {"int8[2,3].t(1)", "argument too many"},
      {"int8[2,3].t().view(6)", "without a copy"},
      {"int8[2,3].view(4,-1)", "does not fit 6 elements"},
      {"int8[2,3].expand(4,3)", "cannot grow"},
      {"int8[2,3][2]", "outside an extent of 2"},
      {"int8[2,3][0,0,0]", "too many"},
      {"int8[2,3][::0]", "step cannot be 0"},
      {"int8[2,3][::9223372036854775807]", "64 bits"},
      {"int8[2,3].as_strided([4],[2])", "storage holds 6"},
      {"int8[2,3].t().contiguous().t().contiguous()",
       "column 32, contiguous: this would copy again"},
      {"int8[2,3].t().clone().flip(0)", "copy again"},
      {"int8[2,3].half().float()", "copy again"},
      {"int8[2,3].clone().float()", "copy again"},
      {"int8[2,3].t().contiguous()[0].float()", "copy again"},
      {"int8[2,3].t().contiguous().t()", "where a view is needed"},
      {"int8[2,3].to(torch.float8_e5m2)", "Cast cannot make float8_e5m2 from int8"},
      {"int8[2,3].t().clone()", "where a view is needed"},
      {"fp8[2]", "did you mean 'float8_e4m3fn'?"},
      {"int8[2,3].view(int(6/2), 2)", "'int' has no value here"},
      {"int8[2,3].to(float)", "write torch.float64 or torch.float32"},
      {"int8[2,3].rearrange('a b -> b a', a=b)", "column 11, rearrange: unknown method"},
      {"torch.einsum(int8[2,3])", "einsum: unknown method"},
      {"int8[2,3].view(batch * 2, -1)", "'batch' has no value here"},
      {"int8[2,3].view(6/2, -1)", "write '//'"},
      {"int8[2,3].view(6//0)", "divides by 0"},
      {"int8[2,3].chunk(2).t()", "it gives 2 views; take one"},
      {"int8[2,3].unbind(1)[3]", "index 3 is outside its 3 views"},
      {"int8[2,3][[0, 1]]", "gathers"},
      {"int8[2,3].transpose(dim0=0, 1)", "follows one with"},
      {"int8[2,3].squeeze(None)", "not None"},
      {"x.view(2, 3)", "starts with a type and a shape"},
      {"hidden[:, 0]", "starts with a type and a shape"},
      {"DT_INT4[2]", "packs several elements"},
      {std::string(100, '(') + "int8[2]", "nested deeper"},
      {"int8[" + std::string(100, '-') + "2]", "nested deeper"},
  };
  for (const auto& row : table) {
    EXPECT_THAT([&] { parse_view_expression(row.first); },
                ThrowsMessage<Error>(HasSubstr(row.second)));
  }
}

TEST(ViewExpression, TakesPartsOfComplexNumbers) {
  EXPECT_EQ(parse_view_expression("complex64[4,3].t().imag"),
            (TensorLayout{DType::float32, {{3, 4}, {2, 6}, 1}, 24}));
  EXPECT_EQ(parse_view_expression("torch.view_as_complex(float16[4,6].view(4,3,2))[1]"),
            (TensorLayout{DType::complex32, {{3}, {1}, 3}, 12}));
  EXPECT_EQ(parse_view_expression("float32[2,3][:1, :2].view_as_complex()").view, (View{{1}, {1}}));
  EXPECT_THAT(load_workload("complex64[4,3].mH").warnings, ElementsAre(HasSubstr("conjugate")));
  EXPECT_TRUE(load_workload("complex64[4,3].mH.real").warnings.empty());
}

TEST(ViewExpression, TensorsAsArgumentsCannotNestWithoutEnd) {
  std::string text = "int8[2]";
  for (int level = 0; level < 30'000; ++level) text += ".view_as(int8[2]";
  EXPECT_THAT([&] { parse_view_expression(text); },
              ThrowsMessage<Error>(HasSubstr("nested deeper")));
}

Case viewed_case(const std::string& expression, const std::string& more = "") {
  return parse_workload(fmt::format(R"({{"view": "{}"{}}})", expression, more), "w").cases.at(0);
}

TEST(ViewExpression, ACaseIsTheCopyThatItMakes) {
  const TensorLayout turned{DType::float16, {{8, 4}, {1, 8}}, 32};
  const TensorLayout plain = dense_layout(DType::float16, {4, 8});
  const std::vector<std::pair<std::string, CopyRequest>> table{
      {".t().reshape(-1)[::2]", {turned}},
      {".t().clone().t()", {turned}},
      {".t().half()", {turned}},
      {".t().float().t()", {turned, dense_layout(DType::float32, {8, 4})}},
      {".t().flatten().to(torch.int32)", {turned, dense_layout(DType::int32, {8, 4})}},
      {".clone()", {plain, plain}},
      {".type(torch.cuda.FloatTensor)", {plain, dense_layout(DType::float32, {4, 8})}},
      {".flip(0).view(-1)", {{DType::float16, {{4, 8}, {-8, 1}, 24}, 32}}},
      {".view(1, 2, 4, 4).to(memory_format=torch.channels_last).float()",
       {{DType::float16, {{1, 4, 4, 2}, {32, 4, 1, 16}}, 32},
        dense_layout(DType::float32, {1, 4, 4, 2})}},
      {".view(1, 2, 4, 4).movedim(3, 1).to(memory_format=torch.channels_last).detach().half()",
       {dense_layout(DType::float16, {1, 2, 4, 4})}},
      {".reshape(2, 16).contiguous()", {dense_layout(DType::float16, {2, 16})}},
      {".view(1, 2, 4, 4).to(memory_format=torch.channels_last)",
       {{DType::float16, {{1, 4, 4, 2}, {32, 4, 1, 16}}, 32}}},
      {".view(1, 2, 4, 4).permute(0, 3, 1, 2).contiguous(memory_format=torch.channels_last)",
       {dense_layout(DType::float16, {1, 2, 4, 4})}},
  };
  for (const auto& [calls, request] : table) {
    const Case item = viewed_case("float16[4,8]" + calls);
    ASSERT_NE(item.request(), nullptr) << item.bad()->error;
    EXPECT_EQ(*item.request(), request) << calls;
    EXPECT_EQ(load_workload("float16[4,8]" + calls).cases.at(0).job, item.job) << calls;
    EXPECT_EQ(parse_workload(case_to_json(item).dump(), "w").cases.at(0).job, item.job) << calls;
  }
}

TEST(ViewExpression, BesideADestinationItOnlyMayEndInContiguous) {
  const std::string dst = R"json(, "dst": "int8[3,4][:, ::2].contiguous()")json";
  const CopyRequest expected{{DType::int8, {{3, 2}, {1, 3}}, 6},
                             {{DType::int8, {{3, 2}, {4, 2}}, 12}}};
  EXPECT_EQ(*viewed_case("int8[2,3].t().contiguous()", dst).request(), expected);
  for (const std::string& more : {dst, std::string(R"(, "to_dtype": "int32")")}) {
    EXPECT_THAT(viewed_case("int8[2,3].t().half()", more).bad()->error, HasSubstr("as a sequence"));
  }
}

TEST(ViewExpression, InASequenceItsCopyIsAnEntry) {
  const Workload workload = parse_workload(R"json({"tensors": {"x": "float16[4,8]"}, "sequence": [
      {"out": "y", "copy": "x.t().reshape(2, 16).t()", "stream": 2},
      {"op": "Add", "in": ["torch.flatten(y).float()", "float32[1].expand_as(x.ravel())"]}]})json",
                                           "w");
  ASSERT_NE(workload.cases.at(0).sequence(), nullptr) << workload.cases.at(0).bad()->error;
  const std::vector<SequenceEntry>& entries = workload.cases.at(0).sequence()->entries;
  ASSERT_EQ(entries.size(), 3U);
  EXPECT_EQ(entries[0].stream, 2);
  EXPECT_EQ(entries[1].inputs[0],
            (TensorUse{entries[0].output.tensor, {DType::float16, {{16, 2}, {1, 16}}, 32}}));
  EXPECT_EQ(entries[1].output.layout, dense_layout(DType::float32, {16, 2}));
  EXPECT_EQ(entries[2].inputs[0],
            (TensorUse{entries[1].output.tensor, dense_layout(DType::float32, {32})}));
}

}  // namespace
}  // namespace npusim
