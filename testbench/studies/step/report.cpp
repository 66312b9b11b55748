#include "testbench/studies/step/report.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.hpp"

namespace npusim {
namespace {

constexpr std::size_t rows_in_text = 8;
constexpr std::size_t all_rows = std::numeric_limits<std::size_t>::max();
// More would bury the tables.
constexpr std::size_t most_pictured_steps = 3;

struct Listing {
  std::string_view title;
  ChargeBy by;
  bool copies;  // or else all kernels
};

constexpr std::array listings{Listing{"Copies by line", ChargeBy::line, true},
                              Listing{"Copies by module", ChargeBy::module, true},
                              Listing{"All kernels by line", ChargeBy::line, false},
                              Listing{"All kernels by module", ChargeBy::module, false},
                              Listing{"All kernels by operator", ChargeBy::kernel, false}};

std::string_view column_of(ChargeBy by) {
  return by == ChargeBy::line ? "line" : by == ChargeBy::module ? "module" : "kernel";
}

// A terminal gets the short form of a line, and a page the whole under it.
Cell name_cell(const std::string& name, ChargeBy by) {
  if (name.empty()) return {"(none)"};
  const std::string shown = by == ChargeBy::line ? short_line(name) : name;
  return {.text = shown, .detail = shown == name ? "" : name};
}

Table listing_table(std::span<const Side> sides, const Listing& listing, std::size_t most_rows) {
  const auto [title, by, copies] = listing;
  const auto us = copies ? &Costs::copy_us : &Costs::device_us;
  std::vector<Charges> charges;
  for (const Side& side : sides) charges.push_back(charges_of(side, by));
  // Another planner may launch kernels that the first does not.
  Charges largest;
  for (const Charges& side : charges) {
    for (const auto& [name, charge] : side) {
      if (charge.*us > largest[name].*us) largest[name] = charge;
    }
  }
  const std::vector<std::string> names = costliest(largest, us);
  const bool is_step = sides.front().has_steps();
  Table table{std::string(title)};
  if ((!copies && !is_step) || names == std::vector<std::string>{""}) return table;

  const Costs total = total_costs(sides.front());
  const auto add_figures = [&](std::span<const std::string> summed) {
    const auto sum = [&](std::size_t side, CostKind measure) {
      double all = 0;
      for (const std::string& name : summed) all += charges[side][name].*measure;
      return all;
    };
    table.add("launches", count_cell(sum(0, copies ? &Costs::copy_launches : &Costs::launches)));
    for (std::size_t side = 0; side < sides.size(); ++side) {
      table.add(sides.size() > 1 ? sides[side].label + " us" : "us", fixed_cell(sum(side, us), 1));
    }
    if (copies) table.add("of copies", percent_cell(sum(0, us), total.copy_us));
    if (is_step) table.add("of step", percent_cell(sum(0, us), total.device_us));
  };
  const std::size_t shown = names.size() > most_rows ? most_rows - 1 : names.size();
  for (const std::string& name : std::span(names).first(shown)) {
    const Charge charge = (charges.front()[name].*us > 0 ? charges.front() : largest)[name];
    table.next_row();
    table.add(column_of(by), name_cell(name, by));
    if (by == ChargeBy::line) table.add("module", {module_names(charge, us)});
    std::map<std::string, double> kernels = charge.launches_by_copy_kernel;
    if (!copies) kernels.insert(charge.launches_by_kernel.begin(), charge.launches_by_kernel.end());
    if (by != ChargeBy::kernel) table.add("kernels", {kernel_names(kernels)});
    add_figures({&name, 1});
  }
  if (shown < names.size()) {
    table.next_row();
    table.add(column_of(by), {fmt::format("{} more", names.size() - shown)});
    add_figures(std::span(names).subspan(shown));
  }
  return table;
}

Table steps_table(std::span<const Side> sides) {
  Table table("Steps");
  for (std::size_t index = 0; index < sides.front().rows.size(); ++index) {
    for (const Side& side : sides) {
      const ResultRow& row = *side.rows[index];
      if (!row.is_step()) continue;
      table.next_row();
      table.add("step", {row.name});
      if (sides.size() > 1) table.add("with", {side.label});
      table.add("device us", fixed_cell(row.device_us, 1));
      table.add("copies us", fixed_cell(row.copy_us, 1));
      table.add("copies", percent_cell(row.copy_us, row.device_us));
      table.add("stand-ins", percent_cell(row.stand_in_us, row.device_us));
      table.add("span us", fixed_cell(row.span_us, 1));
      table.add("idle", percent_cell(row.idle_us, row.span_us));
      table.add("limit", {row.host_is_limit() ? "host" : "chip"});
      table.add("peak memory", bytes_cell(static_cast<double>(row.peak_bytes)));
    }
  }
  return table;
}

// The places of the longest steps among the rows.
std::vector<std::size_t> pictured_steps(const Side& side) {
  std::vector<std::size_t> steps;
  for (std::size_t row = 0; row < side.rows.size(); ++row) {
    if (side.rows[row]->is_step()) steps.push_back(row);
  }
  std::ranges::stable_sort(steps, std::greater{},
                           [&](std::size_t row) { return side.rows[row]->span_us; });
  steps.resize(std::min(steps.size(), most_pictured_steps));
  return steps;
}

// "m.py:7, in layers.*.mlp", and its charge; null if no line has any of the measure.
std::pair<std::string, const Charge*> costliest_line(const Charges& charges, CostKind measure) {
  for (const std::string& line : costliest(charges, measure)) {
    if (line.empty()) continue;
    const Charge& charge = charges.at(line);
    const std::vector<std::string> modules = costliest_modules(charge, measure);
    if (modules.empty()) return {line, &charge};
    const std::string others =
        modules.size() > 1 ? " and " + counted(std::ssize(modules) - 1, "other module") : "";
    return {fmt::format("{}, in {}{}", line, modules.front(), others), &charge};
  }
  return {};
}

}  // namespace

Sentences copy_sentences(const Side& side) {
  Sentences sentences;
  if (side.has_steps()) {
    double device_us = 0;
    double copy_us = 0;
    for (const ResultRow* row : side.rows) {
      device_us += static_cast<double>(row->count) * row->device_us;
      copy_us += static_cast<double>(row->count) * row->copy_us;
    }
    say(sentences, "{} take {} of {} {} of device time: {}.",
        side.label.empty() ? "Copies" : fmt::format("With {}, copies", side.label),
        duration_text(copy_us), side.rows.size() == 1 ? "the step's" : "these cases'",
        duration_text(device_us), percent_text(copy_us, device_us));
  }
  const Charges charges = charges_of(side, ChargeBy::line);
  const Costs total = total_costs(side);
  if (const auto [place, charge] = costliest_line(charges, &Costs::copy_us); charge != nullptr) {
    say(sentences,
        "The costliest line that copies is {}: {} in {:.0f} {} of {}, or {} of the copies.", place,
        duration_text(charge->copy_us), charge->copy_launches,
        charge->copy_launches == 1 ? "launch" : "launches",
        kernel_names(charge->launches_by_copy_kernel),
        percent_text(charge->copy_us, total.copy_us));
  }
  if (!side.has_steps()) return sentences;
  if (const auto [place, charge] = costliest_line(charges, &Costs::concat_us); charge != nullptr) {
    say(sentences, "Concatenations move data too, in {} more. The costliest is {}: {}.",
        duration_text(total.concat_us), place, duration_text(charge->concat_us));
  }
  if (const auto [place, charge] = costliest_line(charges, &Costs::device_us); charge != nullptr) {
    say(sentences, "With all its kernels, the costliest line is {}: {} of the device time.", place,
        percent_text(charge->device_us, total.device_us));
  }
  return sentences;
}

std::string breakdown_text(std::span<const Side> sides) {
  const Side& first = sides.front();
  if (!first.has_steps() && !first.has_provenance()) return "";
  std::string text = steps_table(sides).text();
  for (const std::size_t row : pictured_steps(first)) {
    const std::string with = sides.size() > 1 ? " with " + first.label : "";
    text += step_picture(*first.rows[row], first.rows[row]->name + with);
  }
  for (auto listing = listings.rbegin(); listing != listings.rend(); ++listing) {
    // The copies come last, where they are still on the screen.
    text += listing_table(sides, *listing, rows_in_text).text();
  }
  return text;
}

void add_breakdown(HtmlPage& page, std::span<const Side> sides) {
  if (!sides.front().has_steps() && !sides.front().has_provenance()) return;
  page.table(steps_table(sides));
  for (const Listing& listing : listings) {
    if (listing.copies) page.table(listing_table(sides, listing, all_rows));
  }
  for (const std::size_t row : pictured_steps(sides.front())) add_step_charts(page, sides, row);
  for (const Listing& listing : listings) {
    if (!listing.copies) page.table(listing_table(sides, listing, all_rows));
  }
}

}  // namespace npusim
