// Tiling keys that pick a template's arguments. Both sides of a project include their declaration;
// the host's registers it, and npusim-cc instantiates the kernel from that.
#pragma once

#include <cstdint>

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define C_DT_FLOAT 0
#define C_DT_FLOAT16 1
#define C_DT_INT8 2
#define C_DT_INT32 3
#define C_DT_UINT8 4
#define C_DT_INT16 6
#define C_DT_UINT16 7
#define C_DT_UINT32 8
#define C_DT_INT64 9
#define C_DT_UINT64 10
#define C_DT_DOUBLE 11
#define C_DT_BOOL 12
#define C_DT_BF16 27
#define C_FORMAT_NCHW 0
#define C_FORMAT_NHWC 1
#define C_FORMAT_ND 2

#ifdef __CCE_AICORE__

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

#else

#include <string>
#include <vector>

namespace npusim::acl {

// With all that it may be or, in a selection, with what it is to be.
struct TemplateParameter {
  enum class Kind : std::uint8_t { listed_number, plain_number, type };
  std::string name;
  Kind kind = Kind::plain_number;
  int bits = 0;
  std::vector<std::uint64_t> values;
};
using TemplateParameters = std::vector<TemplateParameter>;

// A list; or a count of ranges, their ends, and then any single values.
std::vector<std::uint64_t> listed_values(int mode, const std::vector<std::uint64_t>& numbers);
const char* declare_template(const char* op, const TemplateParameters& parameters);
bool select_instances(const char* op, const std::vector<TemplateParameters>& selections);
std::uint64_t template_key(const char* op, const std::vector<std::uint64_t>& arguments);

// Operands that a declaration names are no values.
struct NoValue {};
inline void add_value(std::vector<std::uint64_t>& /*values*/, NoValue /*operand*/) {}
template <class Number>
void add_value(std::vector<std::uint64_t>& values, Number number) {
  values.push_back(static_cast<std::uint64_t>(number));
}
template <class... Numbers>
std::vector<std::uint64_t> values_of(Numbers... numbers) {
  std::vector<std::uint64_t> values;
  (add_value(values, numbers), ...);
  return values;
}

}  // namespace npusim::acl

#define ASCENDC_TPL_INPUT(port) ::npusim::acl::NoValue()
#define ASCENDC_TPL_OUTPUT(port) ::npusim::acl::NoValue()
#define NPUSIM_TEMPLATE_PARAMETER(name, kind, bits, mode, ...)                    \
  ::npusim::acl::TemplateParameter {                                              \
    #name, ::npusim::acl::TemplateParameter::Kind::kind, bits,                    \
        ::npusim::acl::listed_values(mode, ::npusim::acl::values_of(__VA_ARGS__)) \
  }
#define NPUSIM_TEMPLATE_LIST(name, kind, bits, ...) \
  NPUSIM_TEMPLATE_PARAMETER(name, kind, bits, ASCENDC_TPL_UI_LIST, __VA_ARGS__)

#define ASCENDC_TPL_UINT_DECL(name, bits, mode, ...) \
  NPUSIM_TEMPLATE_PARAMETER(name, listed_number, bits, mode, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) NPUSIM_TEMPLATE_LIST(name, plain_number, 1, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) NPUSIM_TEMPLATE_LIST(name, plain_number, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) NPUSIM_TEMPLATE_LIST(name, plain_number, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) NPUSIM_TEMPLATE_LIST(name, type, 8, __VA_ARGS__)

#define ASCENDC_TPL_UINT_SEL(name, mode, ...) ASCENDC_TPL_UINT_DECL(name, 0, mode, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) ::npusim::acl::TemplateParameter()
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) ::npusim::acl::TemplateParameter()

#define ASCENDC_TPL_ARGS_DECL(Op, ...) \
  static const char* const npusim_template = ::npusim::acl::declare_template(#Op, {__VA_ARGS__});
#define ASCENDC_TPL_ARGS_SEL(...) \
  ::npusim::acl::TemplateParameters { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...)                            \
  [[maybe_unused]] static const bool npusim_instances = \
      ::npusim::acl::select_instances(npusim_template, {__VA_ARGS__});
#define GET_TPL_TILING_KEY(...) \
  ::npusim::acl::template_key(npusim_template, ::npusim::acl::values_of(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif
