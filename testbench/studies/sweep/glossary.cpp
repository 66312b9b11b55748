// What the names on a sweep's page mean, for a reader who has no manual at hand.
#include <algorithm>
#include <array>
#include <set>

#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/sweep/findings.hpp"
#include "testbench/studies/sweep/reason.hpp"

namespace npusim {
namespace {

// By name, as rows have them, since those may be from any release.
constexpr auto limit_meanings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"launch", "starting and ending the kernel"},
     {"code", "the cores' turns at fetching the kernel's code"},
     {"tiling", "the cores' turns at reading the kernel's arguments and tiling"},
     {"HBM", "the bandwidth of the device's memory"},
     {"L2", "the shared cache"},
     {"requests in flight",
      "a pipe has as many memory requests under way as it may, and waits for answers"},
     {"MTE2", "a core's loads from memory"},
     {"MTE3", "a vector core's stores to memory"},
     {"FIXP", "a cube core's stores to memory"},
     {"MTE1", "feeding the matrix unit from L1"},
     {"CUBE", "the matrix unit"},
     {"VECTOR", "the vector unit"},
     {"SCALAR", "the scalar unit, which works out addresses and issues instructions"},
     {"DMA", "the DMA engine outside the cores"},
     {"AI CPU", "the chip's general processor"}});

std::string_view meaning_of(Measure measure) {
  switch (measure) {
    case Measure::step: return "The device time of all kernels, added up";
    case Measure::copies: return "The device time of the kernels that only copy or rearrange views";
    case Measure::total: return "The time from the host's first call until it sees the result";
  }
  return "";
}

std::set<std::string> limits_named(const SweepFindings& findings) {
  std::set<std::string> names;
  for (const Measure measure : findings.measures()) {
    for (const std::size_t point : findings.shown_by_model()) {
      const ChangeReason reason = reason_for(findings, point, measure).value_or(ChangeReason());
      names.insert(
          {reason.limit_before.bound, reason.limit_after.bound, reason.changed_most.bound});
    }
  }
  return names;
}

}  // namespace

Table glossary_table(const SweepFindings& findings) {
  Table table("What the names mean");
  const auto add = [&](std::string_view name, const std::string& meaning) {
    table.next_row();
    table.add("name", {std::string(name)});
    table.add("meaning", {meaning});
  };
  for (const Measure measure : all_measures) {
    if (measure != Measure::step || findings.has_steps())
      add(findings.noun(measure), std::string(meaning_of(measure)));
  }
  for (const std::string& key : findings.grid().keys()) {
    const auto parameter = std::ranges::find(chip_parameters(), key, &Parameter::key);
    if (parameter == chip_parameters().end()) continue;
    add(key, parameter->unit.empty()
                 ? std::string(parameter->description)
                 : fmt::format("{} ({})", parameter->description, parameter->unit));
  }
  const std::set<std::string> named = limits_named(findings);
  for (const auto& [limit, meaning] : limit_meanings) {
    if (named.contains(std::string(limit)))
      add(limit, fmt::format("Kernels that are limited by {}", meaning));
  }
  return table;
}

}  // namespace npusim
