// What npusim.capture() asks of the C++ side: the rules for copies, and what operators accept.
#pragma once

#include <pybind11/pybind11.h>

namespace npusim::python {

void bind_capture(pybind11::module_& module);

}  // namespace npusim::python
