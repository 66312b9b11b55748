#include "testbench/workload/other_texts.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace npusim {
namespace {

using namespace std::string_view_literals;

struct TextKind {
  bool is_json;
  std::vector<std::string_view> marks;  // in lower case; all of them are near its start
  std::string_view what_to_do;
};

const std::vector<TextKind>& text_kinds() {
  constexpr std::string_view execution_trace =
      "is a PyTorch execution trace (Chakra), which npusim does not read. For strides, record with "
      "torch.profiler.profile(record_shapes=True) and export_chrome_trace, or with "
      "npusim.capture()";
  constexpr std::string_view results =
      "holds results, not cases; give it to `npusim report` or `npusim diff`";
  constexpr std::string_view chip = "is a chip file; give it with --chip, beside a workload";
  constexpr std::string_view python =
      "is Python; run the model under npusim.capture(), and save the workload that it records";
  static const std::vector<TextKind> kinds{
      {true, {"\"nodes\"", "\"schema\""}, execution_trace},
      {true, {"\"nodes\"", "\"inputs\"", "\"outputs\""}, execution_trace},
      {true, {"\"status\"", "\"version\"", "\"chip\""}, results},
      {true,
       {"\"model_type\""},
       "is a model's configuration; run the model under npusim.capture(), or take a built-in one"},
      {true, {"\"nbformat\""}, python},
      {false,
       {"duration(us)", "input shapes"},
       "is an Ascend profiler's table; give it to `npusim validate`, with --replay to run it as "
       "one "
       "step"},
      {false,
       {"duration(us)"},
       "is an Ascend profiler's table without shapes; profile at level 1 or above, and give "
       "kernel_details.csv to `npusim validate`"},
      {false,
       {"time(us)"},
       "is a profiler's summary; give that profile's kernel_details.csv to `npusim validate`"},
      {false, {"status", "device_us"}, results},
      {false, {"extends = "}, chip},
      {false, {"clock_mhz = "}, chip},
      {false, {"import torch"}, python},
      {false,
       {"#include"},
       "is source code; build it with npusim-cc, and run it with `npusim exec`"},
      {false,
       {"\0"sv},
       "holds zero bytes, as binary data does, or UTF-16 without a byte-order mark"},
  };
  return kinds;
}

}  // namespace

void refuse_other_text(const std::string& name, std::string_view text) {
  const std::string start = to_lower(trim(text.substr(0, 64 * kib)));
  const bool is_json =
      start.find('\0') == std::string::npos &&
      (start.starts_with('{') || start.starts_with("[{") || start.starts_with("[\n"));
  const auto is_there = [&](std::string_view mark) {
    return start.find(mark) != std::string::npos;
  };
  for (const TextKind& kind : text_kinds()) {
    if (kind.is_json == is_json && std::ranges::all_of(kind.marks, is_there)) {
      fail("{} {}", name, kind.what_to_do);
    }
  }
}

}  // namespace npusim
