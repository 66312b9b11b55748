#include "testbench/studies/trace_request.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "traces/gtkwave_save.hpp"

namespace npusim {
namespace {

// Viewers go by the name, and would fail on VCD under that of another format.
void refuse_other_waveform(const std::string& path) {
  std::filesystem::path name = to_lower(path);
  if (name.extension() == ".gz") name = name.stem();
  for (const char* other : {".fst", ".lxt", ".lxt2", ".vzt", ".ghw", ".fsdb", ".wlf", ".vpd"}) {
    if (name.extension() != other) continue;
    fail("--vcd writes VCD, not {}; name the file .vcd. GTKWave's vcd2fst makes FST of it", other);
  }
}

}  // namespace

std::optional<TraceOptions> trace_options(const Request& request) {
  refuse_other_waveform(request.vcd);
  const TraceWindow window = request.trace_window.value_or(TraceWindow());
  if (!request.trace.empty() || !request.vcd.empty()) {
    return {{request.trace, request.vcd, request.trace_cores, window.from_us, window.to_us}};
  }
  if (!request.trace_cores.empty()) fail("--trace-cores needs --trace or --vcd");
  if (request.trace_window) fail("--trace-window needs --trace or --vcd");
  return std::nullopt;
}

void say_how_to_open_traces(const Request& request) {
  const std::string& timeline = request.trace;
  std::error_code ignored;
  if (std::filesystem::is_regular_file(timeline, ignored)) {
    log_info(fmt::format("timeline: open {} at https://ui.perfetto.dev", timeline));
  }
  const std::string save_path = beside_waveform(request.vcd, ".gtkw");
  if (!request.vcd.empty() && std::filesystem::is_regular_file(save_path, ignored)) {
    log_info(fmt::format("waveform: gtkwave {}", save_path));
  }
}

}  // namespace npusim
