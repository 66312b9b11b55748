// The operator projects of this process, as their host code and their kernels registered them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host_rt/acl/include/npusim/template_keys.h"
#include "host_rt/acl/include/npusim/tiling_data.h"
#include "kernels/ascendc/include/npusim/calls.h"

namespace npusim::acl {

// Of each operand.
struct Combination {
  std::vector<ge::DataType> types;
  std::vector<ge::Format> formats;

  bool operator==(const Combination&) const = default;
};

struct Project {
  std::optional<ops::OpDef> definition;
  OperatorFunctions functions;
  std::string tiling_struct;  // of the older kind
  TemplateParameters parameters;
  std::vector<TemplateParameters> selections;
  std::vector<ascendc::OperatorEntry> entries;

  // Its inputs, then its outputs.
  std::vector<const ops::OpParamDef*> operands() const;
  // Those that differ.
  std::vector<Combination> combinations() const;
  // The template's arguments, for each instance that is selected.
  std::map<std::uint64_t, std::vector<std::uint64_t>> instances_by_key() const;
  // An output with an input's name is that input, and aclnn takes it once.
  std::optional<std::size_t> input_behind(const ops::OpParamDef& output) const;
};

// By the operator's name. Those that lack a definition are only parts.
std::map<std::string, Project>& all_projects();

struct TilingStruct {
  std::string name;
  std::vector<std::string> fields;  // as C++ declares them
  std::size_t most_bytes = 0;
};

// Each follows those that it holds.
std::vector<TilingStruct>& all_tiling_structs();

}  // namespace npusim::acl
