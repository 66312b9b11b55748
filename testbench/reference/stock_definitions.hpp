// What the files of the reference offer each other.
#pragma once

#include "testbench/reference/definition.hpp"

namespace npusim::reference {

// The source's view, repeated to fill `shape`.
View broadcast(const View& view, const Dims& shape);

Definition trans_data(const op::TransData& op);
Definition mat_mul(const op::Named& op);
Definition reduce_sum(const op::Named& op);

}  // namespace npusim::reference
