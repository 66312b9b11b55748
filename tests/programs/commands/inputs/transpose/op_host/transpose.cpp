// A Transpose of three axes that takes its permutation as the vendor's does, as an input.
#include "register/op_def_registry.h"

static ge::graphStatus tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  if (shape.GetDimNum() != 3) return ge::GRAPH_FAILED;
  for (int axis = 0; axis < 3; ++axis) context->GetRawTilingData()->Append(shape.GetDim(axis));
  context->SetTilingKey(700 + context->GetInputTensor(1)->GetData<int64_t>()[0]);
  return context->SetBlockDim(1);
}

namespace ops {

struct Transpose : OpDef {
  explicit Transpose(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_INT32});
    Input("perm").DataType({ge::DT_INT64});
    Output("y").DataType({ge::DT_INT32});
    AICore().SetTiling(tile).AddConfig("ascend910b");
  }
};
OP_ADD(Transpose);

}  // namespace ops
