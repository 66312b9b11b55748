// How an operator project declares its operands, its attributes and its functions.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "npusim/contexts.h"

namespace npusim::acl {

// These may be registered apart from the definition, and in any order.
struct OperatorFunctions {
  ge::graphStatus (*tile)(gert::TilingContext*) = nullptr;
  ge::graphStatus (*prepare)(gert::TilingParseContext*) = nullptr;
  std::shared_ptr<void> (*make_compile_info)() = nullptr;
  ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_type)(gert::InferDataTypeContext*) = nullptr;
};
OperatorFunctions& functions_of(const char* op);

}  // namespace npusim::acl

// A setting that changes nothing here.
#define NPUSIM_IGNORED_SETTING(Class, Name) \
  template <class... Values>                \
  Class& Name(const Values&...) {           \
    return *this;                           \
  }

namespace gert {

class OpImplRegister {
 public:
  explicit OpImplRegister(const char* op) : functions_(&npusim::acl::functions_of(op)) {}

  OpImplRegister& Tiling(decltype(npusim::acl::OperatorFunctions::tile) tile, std::size_t = 0) {
    functions_->tile = tile;
    return *this;
  }
  template <class Info>
  OpImplRegister& TilingParse(decltype(npusim::acl::OperatorFunctions::prepare) prepare) {
    functions_->prepare = prepare;
    functions_->make_compile_info = [] { return std::shared_ptr<void>(std::make_shared<Info>()); };
    return *this;
  }
  OpImplRegister& InferShape(decltype(npusim::acl::OperatorFunctions::infer_shape) infer) {
    functions_->infer_shape = infer;
    return *this;
  }
  OpImplRegister& InferDataType(decltype(npusim::acl::OperatorFunctions::infer_type) infer) {
    functions_->infer_type = infer;
    return *this;
  }
  // Tiling may read any input.
  OpImplRegister& TilingInputsDataDependency(std::initializer_list<int>) { return *this; }
  OpImplRegister& InputsDataDependency(std::initializer_list<int>) { return *this; }
  NPUSIM_IGNORED_SETTING(OpImplRegister, InferShapeRange)

 private:
  npusim::acl::OperatorFunctions* functions_;
};

}  // namespace gert

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };

class OpParamDef {
 public:
  OpParamDef& ParamType(Option which) {
    presence = which;
    return *this;
  }
  OpParamDef& DataType(std::vector<ge::DataType> list) {
    types = std::move(list);
    return *this;
  }
  OpParamDef& Format(std::vector<ge::Format> list) {
    formats = std::move(list);
    return *this;
  }
  OpParamDef& FormatList(std::vector<ge::Format> list) { return Format(std::move(list)); }
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*list*/) { return *this; }
  // Strided operands are always made dense.
  NPUSIM_IGNORED_SETTING(OpParamDef, AutoContiguous)
  NPUSIM_IGNORED_SETTING(OpParamDef, ValueDepend)
  NPUSIM_IGNORED_SETTING(OpParamDef, Comment)

  std::string name;
  Option presence = REQUIRED;
  std::vector<ge::DataType> types;  // the i-th of each operand make one combination
  std::vector<ge::Format> formats;
};

class OpAttrDef {
 public:
  using Value = std::variant<std::int64_t, float, bool, std::string, std::vector<std::int64_t>,
                             std::vector<float>>;

  OpAttrDef& AttrType(Option which) {
    presence = which;
    return *this;
  }
  OpAttrDef& Int(std::int64_t fallback = 0) { return holding(fallback); }
  OpAttrDef& Float(float fallback = 0) { return holding(fallback); }
  OpAttrDef& Bool(bool fallback = false) { return holding(fallback); }
  OpAttrDef& String(const char* fallback = "") { return holding(std::string(fallback)); }
  OpAttrDef& ListInt(std::vector<std::int64_t> fallback = {}) {
    return holding(std::move(fallback));
  }
  OpAttrDef& ListFloat(std::vector<float> fallback = {}) { return holding(std::move(fallback)); }
  NPUSIM_IGNORED_SETTING(OpAttrDef, Comment)

  std::string name;
  Option presence = REQUIRED;
  Value value;

 private:
  OpAttrDef& holding(Value fallback) {
    value = std::move(fallback);
    return *this;
  }
};

class OpAICoreConfig {
 public:
  OpAICoreConfig(const char* /*chip*/ = nullptr) {}

  NPUSIM_IGNORED_SETTING(OpAICoreConfig, DynamicCompileStaticFlag)
  NPUSIM_IGNORED_SETTING(OpAICoreConfig, DynamicFormatFlag)
  NPUSIM_IGNORED_SETTING(OpAICoreConfig, DynamicRankSupportFlag)
  NPUSIM_IGNORED_SETTING(OpAICoreConfig, DynamicShapeSupportFlag)
  NPUSIM_IGNORED_SETTING(OpAICoreConfig, NeedCheckSupportFlag)
  NPUSIM_IGNORED_SETTING(OpAICoreConfig, PrecisionReduceFlag)
  NPUSIM_IGNORED_SETTING(OpAICoreConfig, ExtendCfgInfo)
  // The types of the definition itself count on every chip.
  OpParamDef& Input(const char* /*name*/) { return unused_; }
  OpParamDef& Output(const char* /*name*/) { return unused_; }

 private:
  OpParamDef unused_;
};

class OpAICoreDef {
 public:
  explicit OpAICoreDef(const char* op) : functions_(op) {}

  OpAICoreDef& SetTiling(decltype(npusim::acl::OperatorFunctions::tile) tile) {
    functions_.Tiling(tile);
    return *this;
  }
  NPUSIM_IGNORED_SETTING(OpAICoreDef, AddConfig)
  NPUSIM_IGNORED_SETTING(OpAICoreDef, SetCheckSupport)

 private:
  gert::OpImplRegister functions_;
};

class OpDef {
 public:
  explicit OpDef(const char* op) : op_name(op), core_(op) {}

  OpParamDef& Input(const char* name) { return named(inputs, name); }
  OpParamDef& Output(const char* name) { return named(outputs, name); }
  OpAttrDef& Attr(const char* name) { return named(attributes, name); }
  OpAICoreDef& AICore() { return core_; }
  OpDef& SetInferShape(decltype(npusim::acl::OperatorFunctions::infer_shape) infer) {
    gert::OpImplRegister(op_name.c_str()).InferShape(infer);
    return *this;
  }
  OpDef& SetInferDataType(decltype(npusim::acl::OperatorFunctions::infer_type) infer) {
    gert::OpImplRegister(op_name.c_str()).InferDataType(infer);
    return *this;
  }
  NPUSIM_IGNORED_SETTING(OpDef, SetInferShapeRange)

  std::string op_name;
  std::deque<OpParamDef> inputs;
  std::deque<OpParamDef> outputs;
  std::deque<OpAttrDef> attributes;

 private:
  template <class Part>
  static Part& named(std::deque<Part>& parts, const char* name) {
    for (Part& part : parts) {
      if (part.name == name) return part;
    }
    parts.emplace_back().name = name;
    return parts.back();
  }

  OpAICoreDef core_;
};

}  // namespace ops

namespace npusim::acl {
bool add_definition(const ops::OpDef& definition);
}

#define NPUSIM_JOINED(a, b) a##b
#define NPUSIM_REGISTERED(count) \
  [[maybe_unused]] static const auto NPUSIM_JOINED(npusim_registered_, count)

#define OP_ADD(Op, ...) NPUSIM_REGISTERED(__COUNTER__) = ::npusim::acl::add_definition(Op(#Op))
#define IMPL_OP(Op) NPUSIM_REGISTERED(__COUNTER__) = ::gert::OpImplRegister(#Op)
#define IMPL_OP_OPTILING(Op) IMPL_OP(Op)
#define IMPL_OP_INFERSHAPE(Op) IMPL_OP(Op)
