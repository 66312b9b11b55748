#include "testbench/studies/sweep/coupling.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/sweep/base_chip.hpp"

namespace npusim {
namespace {

// A broken rule's message names each of its parameters, as in "l2.line_bytes is 64".
std::vector<std::string> keys_of_broken_rule(const Case& item, const RunOptions& options) {
  std::vector<std::string> keys;
  try {
    chip_for(item, options);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const Parameter& parameter : chip_parameters()) {
      if (message.find(fmt::format("{} is ", parameter.key)) != message.npos)
        keys.emplace_back(parameter.key);
    }
  }
  return keys;
}

}  // namespace

std::string advice_to_join(const SweepGrid& grid, std::size_t point, const Case& item,
                           RunOptions options) {
  const std::vector<std::string> keys = keys_of_broken_rule(item, options);
  if (keys.size() != 2) return "";
  for (const AxisMove& move : grid.moves(point)) {
    const SweepAxis& axis = grid.axes()[move.axis];
    if (axis.has_key(keys[0]) == axis.has_key(keys[1])) continue;
    const bool has_first = axis.has_key(keys[0]);
    const std::string& partner = keys[has_first ? 1 : 0];
    // Most rules only keep one of the two from exceeding the other.
    const std::string equal = axis.part(grid.value(move), keys[has_first ? 0 : 1]);
    options.settings.push_back(partner + "=" + equal);
    return fmt::format("; a sweep moves them together with --vary {}+{}={}+{}", axis.key, partner,
                       grid.value(move), chip_if_valid(item, options) ? equal : "VALUE");
  }
  return "";
}

}  // namespace npusim
