#include "testbench/workload/other_texts.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "testbench/workload/object_keys.hpp"

namespace npusim {
namespace {

using namespace std::string_view_literals;

struct TextKind {
  std::vector<std::string_view> marks;  // it has all of them
  std::string_view what_to_do;
};

constexpr std::string_view of_results =
    "holds results, not cases; give it to `npusim report` or `npusim diff`";
constexpr std::string_view of_python =
    "is Python; run the model under npusim.capture(), and save the workload that it records";

// By the keys of the first object.
std::vector<TextKind> json_kinds() {
  constexpr std::string_view execution_trace =
      "is a PyTorch execution trace (Chakra), which npusim does not read. For strides, record with "
      "torch.profiler.profile(record_shapes=True) and export_chrome_trace, or with "
      "npusim.capture()";
  constexpr std::string_view beside_profile =
      "only describes an Ascend profile; give that profile's kernel_details.csv to `npusim "
      "validate`";
  return {
      {{"nodes"}, execution_trace},
      {{"inputs", "outputs"}, execution_trace},
      {{"status", "version"}, of_results},
      {{"ph"},
       "holds a trace's events without their list; put commas between them, and [ ] round them"},
      {{"model_type"},
       "is a model's configuration; run the model under npusim.capture(), or take a built-in one"},
      {{"nbformat"}, of_python},
      {{"config", "start_info"}, beside_profile},
      {{"torch_npu_version"}, beside_profile},
  };
}

// By what its start holds, in lower case.
std::vector<TextKind> plain_kinds() {
  constexpr std::string_view chip = "is a chip file; give it with --chip, beside a workload";
  return {
      {{"\0"sv}, "holds zero bytes, as binary data does, or UTF-16 without a byte-order mark"},
      {{"duration(us)", "input shapes"},
       "is an Ascend profiler's table; give it to `npusim validate`, with --replay to run it as "
       "one step"},
      {{"duration(us)"},
       "is an Ascend profiler's table without shapes; profile at level 1 or above, and give "
       "kernel_details.csv to `npusim validate`"},
      {{"time(us)"},
       "is a profiler's summary; give that profile's kernel_details.csv to `npusim validate`"},
      {{"status", "device_us"}, of_results},
      {{"extends = "}, chip},
      {{"clock_mhz = "}, chip},
      {{"import torch"}, of_python},
      {{"#include"}, "is source code; build it with npusim-cc, and run it with `npusim exec`"},
  };
}

}  // namespace

void refuse_other_text(const std::string& name, std::string_view text) {
  const std::string_view start = text.substr(0, mib);
  const FirstObject object(start);
  if (object.is_case) return;
  const std::string lower = to_lower(start);
  const bool is_json = !object.keys.empty();
  const auto is_there = [&](std::string_view mark) {
    return is_json ? object.keys.contains(mark) : lower.find(mark) != std::string::npos;
  };
  for (const TextKind& kind : is_json ? json_kinds() : plain_kinds()) {
    if (std::ranges::all_of(kind.marks, is_there)) fail("{} {}", name, kind.what_to_do);
  }
}

}  // namespace npusim
