#include <algorithm>

#include "testbench/workload/object_keys.hpp"
#include "testbench/workload/torch_trace.hpp"
#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  const std::string text = decode_text(input);
  if (!FirstObject(text).is_trace()) return;
  // The blanks put the end of the file's first piece into the trace.
  constexpr std::size_t event_bytes = 300;
  TextReader reader(file_holding(std::string(64 * kib - 2 * event_bytes, ' ') + text),
                    max_trace_bytes);
  TextWindow window(reader, "", event_bytes, max_text_file_bytes);
  const Workload streamed = read_torch_trace(window, "input", event_bytes);
  const Workload whole = parse_workload(text, "input");
  const auto uses = [](const Workload& workload) {
    std::int64_t count = 0;
    for (const Case& item : workload.cases) count += item.count;
    return count;
  };
  require(std::ranges::any_of(streamed.cases, &Case::bad) || uses(streamed) == uses(whole),
          "a stream loses nothing in silence");
}
