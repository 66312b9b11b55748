// The registry of operators. Each is declared here once, and reading and printing cases,
// validation, launching, `explain`, the profiler's table and the lower bound all follow from that.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/op_parameter.hpp"

namespace npusim {

// The measurements on one family of chips that the presets were fitted to.
struct Coverage {
  std::string family;
  std::int64_t rows = 0;
  std::int64_t least_output_bytes = 0;
  std::int64_t most_output_bytes = 0;
  std::vector<std::uint64_t> keys;  // the tiling keys that they took; empty for any
};

struct ProfiledLaunch;  // see profiled_launch.hpp

struct Operator {
  std::string name;
  Op blank = op::Named{};               // a step with a type of its own gives one of that type
  std::vector<OpParameter> parameters;  // the keys of a case, in the order in which they print
  std::vector<DType> dtypes;            // that its inputs may have; empty for any
  // Throws, naming the parameter at fault, for values that make no sense together.
  std::function<OpShapes(const Op&)> shapes;

  // Tiling and device code. With several, `pick_kernel` gives the place of the one to launch.
  std::vector<Kernel> kernels;
  std::function<std::size_t(const Op&)> pick_kernel;
  std::vector<Coverage> evidence;
  bool measured_on_ai_cpu = false;

  // How `validate` reads it from a real chip's profile, where it may go by other names. Those
  // that differ from a known name only by a version or a D, as in SliceV2, need not be listed.
  std::function<Op(ProfiledLaunch&)> from_profile;
  std::vector<std::string> profiler_names;

  bool only_in_plans = false;  // no case may name it

  // Offered each strided operand, which is otherwise made dense first. To take one where it lies,
  // from its offset on, put its stored shape among the inputs and set attributes to match.
  std::function<bool(op::Named&, std::size_t port, const View&)> reads_in_place;
  bool writes_in_place = false;  // the result may lie exactly on an input of its size
  // If not, it does work of the right size, and its values mean nothing. It needs no reference.
  bool computes = true;
  // Its last store may run on past the result, to the end of a block.
  bool writes_whole_blocks = false;
};

// Whether a case may give its inputs by `dtype` and shapes, and not only by `in`.
bool takes_shapes(const Operator& declared);

// Runs for an operator that npusim does not know, whose name is its attribute `stands_for`.
inline constexpr std::string_view stand_in_name = "StandIn";

// Adds an operator for the rest of the process. Any thread may call it. Throws for one that is
// incomplete, or whose name or kernels' names are taken, unless by a stock operator that is written
// with `in` alone, which it then replaces. register_kernel replaces a kernel.
void register_operator(Operator added);

// Those that ship, then the process's own.
std::vector<const Operator*> all_operators();

// These throw, with a suggestion, for an unknown name.
const Operator& find_operator(std::string_view name);
const Operator& operator_of(const Op& op);

// Those that ship: the build collects NAME_operators() from each folder kernels/GROUP/NAME.
std::vector<Operator> stock_operators();

}  // namespace npusim
