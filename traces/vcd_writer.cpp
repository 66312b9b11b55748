#include "traces/vcd_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/version.hpp"

namespace npusim {
namespace {

// Letters alone, since simple parsers trip over '$', '#' and digits in an identifier.
std::string identifier(std::size_t index) {
  constexpr std::string_view letters = "ACDEFGHIJKLMNOPQTUVWYacdefghijklmnopqtuvwy";
  std::string code;
  do {
    code += letters[index % letters.size()];
    index /= letters.size();
  } while (index > 0);
  return code;
}

// Low byte first, without leading zeros, so that equal values have equal bytes.
std::string to_bytes(std::span<const std::uint32_t> words) {
  std::string bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  bytes.erase(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

std::string change_line(const Signal& signal, std::string_view bytes, std::string_view code) {
  std::string line = signal.bits == 1 ? "" : "b";
  bool started = false;
  for (int bit = std::min<int>(signal.bits, 8 * bytes.size()) - 1; bit >= 0; --bit) {
    const bool set = ((static_cast<unsigned char>(bytes[bit / 8]) >> (bit % 8)) & 1) != 0;
    started |= set;
    if (started) line += set ? '1' : '0';
  }
  if (!started) line += '0';
  if (signal.bits > 1) line += ' ';
  line += code;
  return line += '\n';
}

// Modules and their signals, each in the order of first declaration.
struct Module {
  std::string name;
  std::string variables;
  std::vector<Module> children;

  Module& find(std::string_view scope) {
    if (scope.empty()) return *this;
    const std::string_view first = scope.substr(0, scope.find('.'));
    auto child = std::ranges::find(children, first, &Module::name);
    if (child == children.end()) child = children.insert(child, {std::string(first)});
    return child->find(scope.substr(std::min(first.size() + 1, scope.size())));
  }

  void write(TraceOutput& output) const {
    output.write(variables);
    for (const Module& child : children) {
      output.write(fmt::format("$scope module {} $end\n", child.name));
      child.write(output);
      output.write("$upscope $end\n");
    }
  }
};

}  // namespace

VcdWriter::VcdWriter(const std::string& path, bool inner)
    : output_(path), sorter_(output_.spill_folder()), inner_(inner) {}

void VcdWriter::change(SignalId signal, std::int64_t time_ps,
                       std::span<const std::uint32_t> words) {
  sorter_.add({time_ps}, static_cast<std::uint32_t>(signal), to_bytes(words));
}

void VcdWriter::initial_value(SignalId signal, std::int64_t time_ps,
                              std::span<const std::uint32_t> words) {
  sorter_.add({.time = time_ps, .rank = -1}, static_cast<std::uint32_t>(signal), to_bytes(words));
}

void VcdWriter::finish(const std::vector<Signal>& signals, std::int64_t end_ps) {
  write_declarations(signals);
  const WaveformSpan activity = write_changes(signals, end_ps);
  output_.commit();
  if (in_place()) return;
  std::vector<Signal> own = signals;
  std::erase_if(own, [&](const Signal& signal) { return signal.inner != inner_; });
  write_gtkwave_save(output_.file().path(), own, activity);
}

void VcdWriter::write_declarations(const std::vector<Signal>& signals) {
  output_.write(fmt::format("$version npusim {} $end\n$timescale 1ps $end\n", version()));
  Module top;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    const Signal& signal = signals[i];
    if (signal.inner != inner_) continue;
    top.find(signal.scope).variables +=
        fmt::format("$var wire {} {} {}{} $end\n", signal.bits, identifier(i), signal.name,
                    signal.bits == 1 ? "" : fmt::format(" [{}:0]", signal.bits - 1));
  }
  top.write(output_);
  output_.write("$enddefinitions $end\n");
}

WaveformSpan VcdWriter::write_changes(const std::vector<Signal>& signals, std::int64_t end_ps) {
  std::vector<std::string> values(signals.size());
  // Of the changes at one time, only each signal's last is written, and only if it is news.
  std::map<std::uint32_t, std::string> pending;
  for (std::uint32_t i = 0; i < signals.size(); ++i) {
    if (signals[i].inner == inner_) pending[i] = "";
  }
  std::int64_t now_ps = 0;
  const auto flush = [&] {
    std::string lines;
    for (auto& [i, bytes] : pending) {
      if (now_ps > 0 && bytes == values[i]) continue;
      lines += change_line(signals[i], bytes, identifier(i));
      values[i] = std::move(bytes);
    }
    pending.clear();
    if (now_ps == 0) lines = "$dumpvars\n" + lines + "$end\n";
    if (!lines.empty() || now_ps == end_ps) output_.write(fmt::format("#{}\n{}", now_ps, lines));
  };
  const auto move_to = [&](std::int64_t time_ps) {
    if (time_ps <= now_ps) return;
    flush();
    now_ps = time_ps;
  };
  std::optional<WaveformSpan> activity;
  sorter_.drain([&](std::int64_t time_ps, std::uint32_t signal, std::string_view bytes) {
    move_to(time_ps);
    pending[signal] = bytes;
    if (bytes.empty() || !signals[signal].scope.starts_with("chip")) return;
    activity = {activity ? activity->from_ps : time_ps, time_ps};
  });
  move_to(end_ps);
  flush();
  const WaveformSpan span = activity.value_or(WaveformSpan{0, end_ps});
  const std::int64_t margin_ps = (span.to_ps - span.from_ps) / 50;
  return {std::max<std::int64_t>(span.from_ps - margin_ps, 0), span.to_ps + margin_ps};
}

}  // namespace npusim
