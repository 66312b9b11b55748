#include "testbench/workload/ignored_keys.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/workload/near_miss.hpp"

namespace npusim {
namespace {

// A case runs without these, but differently.
constexpr auto optional_keys = std::to_array<std::string_view>(
    {"dtype", "offset", "storage_offset", "storage", "dst", "to_dtype", "format", "sync", "chip",
     "clock_mhz", "planner", "l2", "count", "matmul_operand", "measured_us", "data", "expect"});

constexpr auto required_keys = std::to_array<std::string_view>(
    {"view", "shape", "strides", "input", "output", "perm", "offsets", "size", "begin", "end",
     "step", "to_format", "m", "k", "n"});

constexpr auto option_names =
    std::to_array<std::string_view>({"set", "timing_only", "transfers", "check", "rtl"});

bool is_among(const auto& keys, const std::string& plain) {
  return std::ranges::count(keys, plain, plain_key) > 0;
}

bool is_chip_parameter_key(const std::string& plain) {
  static const std::set<std::string> keys = [] {
    std::set<std::string> all;
    for (const Parameter& parameter : chip_parameters()) all.insert(plain_key(parameter.key));
    return all;
  }();
  return keys.contains(plain);
}

}  // namespace

void refuse_ignored_keys(const Fields& fields, std::string_view place) {
  for (const std::string_view key : fields.unread_keys()) {
    const std::string plain = plain_key(key);
    const std::string label = fields.label(excerpt(key));
    if (is_among(optional_keys, plain) || is_among(required_keys, plain)) {
      fail("{} does not apply to {}", label, place);
    }
    if (is_among(option_names, plain)) fail("{} is an option of the run, not a case's key", label);
    if (is_chip_parameter_key(plain)) {
      fail("{} is a chip parameter; give it with --set, or in a file that chip names", label);
    }
    for (const std::string_view absent : fields.absent_keys()) {
      if (std::ranges::count(optional_keys, absent) > 0 && is_near_miss(key, absent)) {
        fail("unknown key '{}'; did you mean '{}'? If it is only a remark, rename it", label,
             fields.label(absent));
      }
    }
  }
}

}  // namespace npusim
