// An Add of equal shapes, with the newer registration.
#include "../op_kernel/add_tiling.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

static ge::graphStatus tile(gert::TilingContext* context) {
  const uint32_t count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  context->GetTilingData<AddTiling>()->tensors[1].count = count;
  context->SetTilingKey(GET_TPL_TILING_KEY(context->GetInputDesc(0)->GetDataType(),
                                           count < 64 ? 64 : 1024, count % 1024 != 0));
  return context->SetBlockDim(
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv());
}
IMPL_OP_OPTILING(Add).Tiling(tile);

static ge::graphStatus infer(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Add).InferShape(infer);

namespace ops {

struct Add : OpDef {
  explicit Add(const char* name) : OpDef(name) {
    for (const char* input : {"x1", "x2"}) Input(input).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Output("y").DataType({ge::DT_FLOAT, ge::DT_INT32});
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Add);

}  // namespace ops
