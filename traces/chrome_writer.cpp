#include "traces/chrome_writer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/overloaded.hpp"
#include "base/version.hpp"

namespace npusim {
namespace {

constexpr std::size_t max_quoted_texts = 4096;

// Viewers keep whole nanoseconds. Rounding both edges here, and not a start and a length there,
// keeps neighbours from overlapping.
std::int64_t to_ns(std::int64_t ps) { return (ps + 500) / 1000; }

void append_us(std::string& text, std::int64_t ns) {
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}.{:03}"), ns / 1000, ns % 1000);
}

std::string_view category(SliceKind kind) {
  return kind == SliceKind::busy ? "busy" : kind == SliceKind::stall ? "stall" : "span";
}

std::uint32_t owner(LaneId lane) { return static_cast<std::uint32_t>(lane); }

}  // namespace

ChromeWriter::ChromeWriter(const std::string& path)
    : output_(path), sorter_(output_.spill_folder()) {}

// Quoting costs more than the rest of an event, and most texts recur. Stray bytes become U+FFFD.
const std::string& ChromeWriter::quoted(std::string_view text) {
  if (const auto known = quoted_.find(text); known != quoted_.end()) return known->second;
  if (quoted_.size() == max_quoted_texts) quoted_.clear();
  using nlohmann::json;
  return quoted_[std::string(text)] =
             json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

void ChromeWriter::append_arg(const TraceArg& arg) {
  event_ += ',';
  event_ += quoted(arg.key);
  event_ += ':';
  const auto out = std::back_inserter(event_);
  std::visit(
      Overloaded{[&](std::int64_t number) { event_ += fmt::format_int(number).c_str(); },
                 [&](std::string_view words) { event_ += quoted(words); },
                 [&](DeviceAddress at) { fmt::format_to(out, FMT_COMPILE("\"{:#x}\""), raw(at)); }},
      arg.value);
}

void ChromeWriter::slice(const TraceSlice& slice, std::int64_t start_ps, std::int64_t end_ps) {
  const std::int64_t length_ns = to_ns(end_ps) - to_ns(start_ps);
  event_.clear();
  fmt::format_to(std::back_inserter(event_), FMT_COMPILE(R"("ph":"X","cat":"{}","name":{},"dur":)"),
                 category(slice.kind), quoted(slice.name));
  append_us(event_, length_ns);
  event_ += R"(,"args":{"cycles":)";
  event_ += std::to_string(slice.end - slice.start);
  for (const TraceArg& arg : slice.args) append_arg(arg);
  event_ += '}';
  // Of slices that start together, the one that holds the others must come first.
  sorter_.add({to_ns(start_ps), -length_ns}, owner(slice.lane), event_);
}

void ChromeWriter::arrow(std::string_view name, LaneId from, std::int64_t from_ps, LaneId to,
                         std::int64_t to_ps) {
  const std::string both =
      fmt::format(R"("cat":"arrow","name":{},"id":{})", quoted(name), ++arrows_);
  sorter_.add({to_ns(from_ps)}, owner(from), R"("ph":"s",)" + both);
  sorter_.add({to_ns(to_ps)}, owner(to), R"("ph":"f","bp":"e",)" + both);
}

void ChromeWriter::sample(LaneId lane, std::string_view name, std::int64_t time_ps, double value) {
  sorter_.add({to_ns(time_ps)}, owner(lane),
              fmt::format(R"("ph":"C","name":{},"args":{{"value":{:.6g}}})", quoted(name), value));
}

// Groups become processes and lanes threads. Returns how each lane's events begin.
std::vector<std::string> ChromeWriter::name_lanes(const std::vector<Lane>& lanes) {
  std::vector<std::size_t> shown(lanes.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, {}, [&](std::size_t i) { return lanes[i].order; });

  std::vector<std::string> openings(lanes.size());
  std::map<std::string_view, std::size_t> processes;
  // Thread ids start past every process id: viewers take an equal one for a main thread.
  std::size_t thread = lanes.size();
  for (const std::size_t i : shown) {
    const auto [process, added] = processes.try_emplace(lanes[i].group, processes.size() + 1);
    const std::string opening = fmt::format(R"({{"pid":{},"tid":{},)", process->second, ++thread);
    const auto describe = [&](std::string_view what, std::string_view name, std::size_t place) {
      output_.write(fmt::format(R"({0}{1}"ph":"M","name":"{2}_name","args":{{"name":{3}}}}},)"
                                "\n"
                                R"({1}"ph":"M","name":"{2}_sort_index",)"
                                R"("args":{{"sort_index":{4}}}}})",
                                i == shown.front() && what == "process" ? "\n" : ",\n", opening,
                                what, quoted(name), place));
    };
    if (added) describe("process", lanes[i].group, process->second);
    describe("thread", lanes[i].name, thread);
    openings[i] = ",\n" + opening + R"("ts":)";
  }
  return openings;
}

void ChromeWriter::finish(const std::vector<Lane>& lanes) {
  output_.write(fmt::format(
      R"({{"displayTimeUnit":"ns","otherData":{{"version":"npusim {}"}},"traceEvents":[)",
      version()));
  const std::vector<std::string> openings = name_lanes(lanes);
  sorter_.drain([&](std::int64_t time_ns, std::uint32_t lane, std::string_view text) {
    event_ = openings[lane];
    append_us(event_, time_ns);
    event_ += ',';
    event_ += text;
    event_ += '}';
    output_.write(event_);
  });
  output_.write("\n]}\n");
  output_.commit();
}

}  // namespace npusim
