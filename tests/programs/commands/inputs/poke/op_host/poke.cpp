// An operator that declares no output.
#include "register/op_def_registry.h"

namespace {

ge::graphStatus tile(gert::TilingContext* context) {
  context->SetBlockDim(1);
  return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

struct Poke : OpDef {
  explicit Poke(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
    AICore().SetTiling(tile).AddConfig("ascend910b");
  }
};
OP_ADD(Poke);

}  // namespace ops
