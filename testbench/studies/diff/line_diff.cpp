#include "testbench/studies/diff/line_diff.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>

namespace npusim {
namespace {

using LineKey = std::function<std::string(const std::string& line, const Charge&)>;

std::string work_key(const std::string& line, const Charge& charge) {
  return fmt::format("{} {} {} {}", line.substr(0, line.rfind(':')), charge.modules(),
                     charge.launches_by_copy_kernel, charge.launches_by_kernel);
}

// By file, and then by number.
std::vector<std::string> in_source_order(const Charges& charges) {
  std::vector<std::string> lines;
  for (const auto& [line, charge] : charges) lines.push_back(line);
  std::ranges::stable_sort(lines, {}, &std::string::size);
  return lines;
}

// Takes the lines whose keys are equal out of both sides.
void pair_lines(Charges& before, Charges& after, const LineKey& key,
                std::vector<LineChange>& pairs) {
  std::multimap<std::string, std::string> waiting;
  for (const std::string& line : in_source_order(after))
    waiting.emplace(key(line, after[line]), line);
  for (const std::string& line : in_source_order(before)) {
    const std::string wanted = key(line, before[line]);
    const auto match = waiting.lower_bound(wanted);
    if (match == waiting.end() || match->first != wanted) continue;
    pairs.push_back({line, match->second, before.extract(line).mapped(),
                     after.extract(match->second).mapped()});
    waiting.erase(match);
  }
}

double size_of_change(const LineChange& change) {
  return std::max(std::abs(change.after.device_us - change.before.device_us),
                  std::abs(change.after.copy_us - change.before.copy_us));
}

std::string line_label(const LineChange& change) {
  const auto named = [](const std::string& line) {
    return line.empty() ? "(none)" : short_line(line);
  };
  if (!change.new_line) return named(change.old_line.value_or("")) + " (gone)";
  if (!change.old_line) return named(*change.new_line) + " (new)";
  if (change.old_line == change.new_line) return named(*change.new_line);
  return fmt::format("{} (was {})", named(*change.new_line),
                     change.old_line->substr(change.old_line->rfind(':') + 1));
}

const Charge& either_side(const LineChange& change) {
  return change.new_line ? change.after : change.before;
}

void add_times(Table& table, const Costs& before, const Costs& after) {
  for (const auto& [what, us] :
       {std::pair{"copies", &Costs::copy_us}, std::pair{"all", &Costs::device_us}}) {
    const double change = after.*us - before.*us;
    table.add(fmt::format("old {} us", what), fixed_cell(before.*us, 1));
    table.add(fmt::format("new {} us", what), fixed_cell(after.*us, 1));
    table.add(fmt::format("{} change", what), {fmt::format("{:+.1f}", change), change});
  }
}

nlohmann::ordered_json change_row(std::string_view kind, const LineChange& change) {
  const auto& [old_line, new_line, before, after] = change;
  return {{"kind", kind},
          {"old_line", old_line ? nlohmann::ordered_json(*old_line) : nullptr},
          {"new_line", new_line ? nlohmann::ordered_json(*new_line) : nullptr},
          {"modules", either_side(change).modules()},
          {"old_copy_us", before.copy_us},
          {"new_copy_us", after.copy_us},
          {"old_stand_in_us", before.stand_in_us},
          {"new_stand_in_us", after.stand_in_us},
          {"old_device_us", before.device_us},
          {"new_device_us", after.device_us},
          {"change_us", after.device_us - before.device_us}};
}

}  // namespace

LineDiff::LineDiff(const Side& old_side, const Side& new_side)
    : before(total_costs(old_side)), after(total_costs(new_side)) {
  Charges old_lines = charges_of(old_side, ChargeBy::line);
  Charges new_lines = charges_of(new_side, ChargeBy::line);
  const auto by_name = [](const std::string& line, const Charge&) { return line; };
  const auto by_both = [](const std::string& line, const Charge& it) {
    return line + work_key(line, it);
  };
  for (const LineKey& key : std::initializer_list<LineKey>{by_both, work_key, by_name}) {
    pair_lines(old_lines, new_lines, key, lines);
  }
  for (const auto& [line, charge] : old_lines)
    lines.push_back({.old_line = line, .before = charge});
  for (const auto& [line, charge] : new_lines) lines.push_back({.new_line = line, .after = charge});
  std::ranges::stable_sort(lines, std::greater{}, size_of_change);
}

Table LineDiff::table(std::size_t most_rows) const {
  Table table("Device time by line, the greatest change first");
  Costs rest_before = before;
  Costs rest_after = after;
  const std::size_t shown = std::min(most_rows, lines.size());
  for (const LineChange& change : std::span(lines).first(shown)) {
    table.next_row();
    table.add("line", {.text = line_label(change),
                       .detail = change.new_line.value_or(change.old_line.value_or(""))});
    table.add("module", {module_names(either_side(change), &Costs::device_us)});
    add_times(table, change.before, change.after);
    for (const auto us : {&Costs::copy_us, &Costs::device_us}) {
      rest_before.*us = std::max(rest_before.*us - change.before.*us, 0.0);
      rest_after.*us = std::max(rest_after.*us - change.after.*us, 0.0);
    }
  }
  if (shown < lines.size()) {
    table.next_row();
    table.add("line", {fmt::format("{} more", lines.size() - shown)});
    add_times(table, rest_before, rest_after);
  }
  table.divide();
  table.next_row();
  table.add("line", {"total"});
  add_times(table, before, after);
  return table;
}

Sentences LineDiff::sentences() const {
  const auto change_text = [](double old_us, double new_us) {
    const std::string text =
        fmt::format("{} before and {} now", duration_text(old_us), duration_text(new_us));
    return old_us > 0 ? fmt::format("{} ({:+.1f}%)", text, 100 * (new_us / old_us - 1)) : text;
  };
  Sentences sentences;
  say(sentences, "All lines together take {}, and their copies {}.",
      change_text(before.device_us, after.device_us), change_text(before.copy_us, after.copy_us));
  if (!lines.empty() && size_of_change(lines.front()) > 0) {
    const LineChange& most = lines.front();
    say(sentences, "The greatest change is at {}: {}.", line_label(most),
        change_text(most.before.device_us, most.after.device_us));
  }
  return sentences;
}

nlohmann::ordered_json LineDiff::rows() const {
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const LineChange& change : lines) rows.push_back(change_row("line", change));
  rows.push_back(change_row("total", {.before = {before}, .after = {after}}));
  return rows;
}

}  // namespace npusim
