// The operator Scale, y = x * factor: its definition, its result's shape and its tiling.
#include <algorithm>

#include "register/op_def_registry.h"
#include "scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

ge::graphStatus tile_scale(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  uint64_t ub_bytes = 0;
  chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  uint32_t element_bytes = 0;
  ge::TypeUtils::GetDataTypeLength(context->GetInputDesc(0)->GetDataType(), element_bytes);

  // Two buffers in and two out, of whole lines.
  const uint64_t tile = std::min<uint64_t>(ub_bytes / 4 / 512 * 512, 16384) / element_bytes;
  const uint64_t count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  optiling::ScaleTiling tiling;
  tiling.set_count(count);
  tiling.set_tile(tile);
  tiling.set_factor(*context->GetAttrs()->GetFloat(0));

  context->SetBlockDim(std::min<uint64_t>(chip.GetCoreNumAiv(), (count + tile - 1) / tile));
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
  data->SetDataSize(tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class Scale : public OpDef {
 public:
  explicit Scale(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Attr("factor").AttrType(OPTIONAL).Float(1);
    SetInferShape(infer_shape);
    AICore().SetTiling(tile_scale).AddConfig("ascend910b");
  }
};

OP_ADD(Scale);

}  // namespace ops
