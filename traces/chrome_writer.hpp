// Writes a timeline as Chrome trace JSON, which Perfetto opens.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "traces/time_sorter.hpp"
#include "traces/trace_output.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {

// Times are picoseconds from the start of the file.
class ChromeWriter {
 public:
  explicit ChromeWriter(const std::string& path);

  void slice(const TraceSlice& slice, std::int64_t start_ps, std::int64_t end_ps);
  void arrow(std::string_view name, LaneId from, std::int64_t from_ps, LaneId to,
             std::int64_t to_ps);
  void sample(LaneId lane, std::string_view name, std::int64_t time_ps, double value);

  void finish(const std::vector<Lane>& lanes);

 private:
  const std::string& quoted(std::string_view text);  // valid until the next call
  void append_arg(const TraceArg& arg);
  std::vector<std::string> name_lanes(const std::vector<Lane>& lanes);

  TraceOutput output_;
  TimeSorter sorter_;
  std::string event_;
  std::map<std::string, std::string, std::less<>> quoted_;
  std::int64_t arrows_ = 0;
};

}  // namespace npusim
