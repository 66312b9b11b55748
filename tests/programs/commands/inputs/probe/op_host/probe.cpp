// Probe shows what reaches a kernel. It has the old tiling data, and an operand of each kind.
#include <cstring>

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, flag)
TILING_DATA_FIELD_DEF(float, factor)
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)

BEGIN_TILING_DATA_DEF(ProbeTiling)
TILING_DATA_FIELD_DEF(uint8_t, letters)
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, sizes)
TILING_DATA_FIELD_DEF(int32_t, cores)
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner)
TILING_DATA_FIELD_DEF(int64_t, number)
TILING_DATA_FIELD_DEF(uint8_t, host_bytes)
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)

static ge::graphStatus tile(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  const gert::RuntimeAttrs* attributes = context->GetAttrs();
  if (*attributes->GetInt(0) == 0) return ge::GRAPH_FAILED;
  ProbeTiling tiling;
  tiling.set_number(*attributes->GetInt(0));
  tiling.inner.set_factor(*attributes->GetAttrPointer<float>(1));
  tiling.inner.set_flag(*attributes->GetAttrPointer<bool>(2));
  tiling.set_letters(std::strlen(attributes->GetAttrPointer<char>(3)));
  int16_t sizes[3] = {};
  std::copy_n(attributes->GetListInt(4)->GetData(), attributes->GetListInt(4)->GetSize(), sizes);
  tiling.set_sizes(sizes);
  tiling.set_cores(chip.GetCoreNumAiv());
  tiling.set_host_bytes(tiling.GetDataSize());
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
  data->SetDataSize(tiling.GetDataSize());
  context->SetTilingKey(context->GetOptionalInputShape(1) != nullptr ? 11 : 10);
  context->GetWorkspaceSizes(1)[0] = chip.GetLibApiWorkSpaceSize() + 64;
  return context->SetBlockDim(1);
}

}  // namespace optiling

namespace ops {

struct Probe : OpDef {
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_INT32}).AutoContiguous();
    Input("bias").ParamType(OPTIONAL).DataType({ge::DT_INT32});
    Input("list").ParamType(DYNAMIC).DataType({ge::DT_INT32});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_INT32});
    Attr("number").AttrType(REQUIRED).Int();
    Attr("factor").AttrType(OPTIONAL).Float(1);
    Attr("flag").AttrType(OPTIONAL).Bool(false);
    Attr("word").AttrType(OPTIONAL).String("mean");
    Attr("sizes").AttrType(OPTIONAL).ListInt({1});
    AICore().SetTiling(optiling::tile).AddConfig("ascend910b");
  }
};
OP_ADD(Probe);

}  // namespace ops
