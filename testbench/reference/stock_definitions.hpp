// What the files of the reference offer each other.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "testbench/reference/definition.hpp"

namespace npusim::reference {

// The source's view, repeated to fill `shape`.
View broadcast(const View& view, const Dims& shape);

Definition trans_data(const op::TransData& op);
Definition mat_mul(const op::Named& op);
Definition concatenation(const op::Named& op);

using NamedDefinitions = std::map<std::string, std::function<Definition(const op::Named&)>>;
void add_elementwise_definitions(NamedDefinitions& all);
void add_normalization_definitions(NamedDefinitions& all);
void add_reduction_definitions(NamedDefinitions& all);

}  // namespace npusim::reference
