// The tables of a sweep's summary.
#include <algorithm>

#include "testbench/studies/sweep/findings.hpp"
#include "testbench/studies/sweep/names.hpp"
#include "testbench/studies/sweep/reason.hpp"

namespace npusim {
namespace {

Cell gain_cell(const std::optional<SweepGain>& gain) {
  return gain ? Cell{gain_text(gain->nominal), gain->nominal} : Cell{};
}

Cell out_of_cell(std::size_t count, std::size_t all) {
  return {fmt::format("{} of {}", count, all), count};
}

// "faster in 7 of 8".
Cell sign_cell(const SweepGain& gain) {
  Cell cell = out_of_cell(gain.sign_holds(), gain.draws.size());
  cell.text = fmt::format("{} in {}", name_of(gain.sign()), cell.text);
  return cell;
}

void add_gain(Table& table, const SweepFindings& findings, std::string_view column,
              const std::optional<SweepGain>& gain) {
  table.add(column, gain_cell(gain));
  if (findings.draw_count() == 0) return;
  table.add("over the draws", gain ? Cell{gain_range_text(*gain), gain->range().least} : Cell{});
}

void add_limits(Table& table, const std::optional<ChangeReason>& reason) {
  const auto [first, last, changed, fewer, more] = reason.value_or(ChangeReason());
  const auto cell = [](const std::string& bound, const std::string& shares) {
    return Cell{bound.empty() ? "" : bound + " " + shares};
  };
  const auto share = [](double part) { return fmt::format("{:.0f}%", 100 * part); };
  table.add("limit before", cell(first.bound, share(first.before)));
  table.add("limit after", cell(last.bound, share(last.after)));
  table.add("changed most",
            cell(changed.bound, share_text(changed.before) + " to " + share_text(changed.after)));
}

std::string saved_title(const SweepFindings& findings, Measure measure) {
  if (measure == Measure::total) return "Total time saved";
  return "Time saved in " + (measure == Measure::copies ? "the copies" : findings.noun(measure));
}

}  // namespace

Table gains_table(const SweepFindings& findings, Measure measure) {
  const std::vector<std::size_t> points = findings.ranked(measure);
  if (points.empty()) return Table();
  const bool walks = findings.grid().walks();
  Table table(fmt::format("{}: {}", saved_title(findings, measure), findings.scope(measure)),
              fmt::format("Against {}; + is faster.{}",
                          walks ? "the step before, and running from " + findings.base_name()
                                : findings.base_name(),
                          measure == Measure::total
                              ? ""
                              : " A limit's shares are of all the time before the change."));
  table.compact = true;
  for (const std::size_t point : points) {
    const std::optional<SweepGain> own = findings.own_gain(point, measure);
    table.next_row();
    table.add("change", {findings.name(point)});
    add_gain(table, findings, "saved", own);
    if (findings.draw_count() > 0) table.add("sign holds", own ? sign_cell(*own) : Cell{});
    if (walks) add_gain(table, findings, "running", findings.gain(point, measure));
    if (measure == findings.lead() && measure != Measure::total)
      table.add("total time", gain_cell(findings.own_gain(point, Measure::total)));
    if (findings.models().size() > 1)
      table.add("models slowed", count_cell(findings.slowed_models(point, measure).size()));
    if (measure != Measure::total) add_limits(table, reason_for(findings, point, measure));
  }
  return table;
}

Table changed_kernels_table(const SweepFindings& findings) {
  Table table("Changes that choose other kernels for the copies");
  for (const std::size_t point : findings.shown_by_model()) {
    const std::optional<ChangeReason> reason = reason_for(findings, point, Measure::copies);
    if (!reason || !reason->kernels_change()) continue;
    table.next_row();
    table.add("change", {findings.name(point)});
    table.add("loses most launches", {reason->fewer_kernel});
    table.add("gains most launches", {reason->more_kernel});
  }
  return table;
}

Table walk_steps_table(const SweepFindings& findings) {
  const SweepGrid& grid = findings.grid();
  Table table("The steps");
  for (std::size_t point = 1; grid.walks() && point < grid.point_count(); ++point) {
    std::string name = point_name(grid, point);
    const std::string values = step_values(grid.axes()[point - 1]);
    // A line breaks only between two values.
    constexpr std::size_t columns = 80;
    for (std::string_view values_left = values; !values_left.empty(); name.clear()) {
      const std::size_t end =
          values_left.size() <= columns ? values_left.size() : values_left.rfind(", ", columns);
      table.next_row();
      table.add("step", {name});
      table.add("changes", {std::string(values_left.substr(0, end))});
      values_left.remove_prefix(std::min(values_left.size(), std::min(end, values.size()) + 2));
    }
  }
  return table;
}

std::vector<Table> model_matrices(const SweepFindings& findings, Measure measure) {
  if (findings.models().size() < 2) return {};
  constexpr std::size_t room = 90;
  std::vector<std::vector<std::size_t>> groups;
  std::size_t used = room;
  for (const std::size_t point : findings.shown_by_model()) {
    const std::size_t columns =
        2 + std::max<std::size_t>(findings.name(point).size(), findings.draw_count() > 0 ? 25 : 7);
    if (used + columns > room) {
      groups.emplace_back();
      used = 0;
    }
    groups.back().push_back(point);
    used += columns;
  }
  std::vector<Table> tables;
  for (const std::vector<std::size_t>& points : groups) {
    Table table(tables.empty() ? saved_title(findings, measure) + ", by model" : "");
    for (std::size_t model = 0; model < findings.models().size(); ++model) {
      table.next_row();
      table.add("model", {findings.models()[model]});
      for (const std::size_t point : points) {
        const std::optional<SweepGain> gain = findings.own_gain(point, measure, model);
        table.add(findings.name(point), {gain ? gain_with_range(*gain) : "-", 0});
      }
    }
    tables.push_back(table);
  }
  return tables;
}

Table models_table(const SweepFindings& findings) {
  Table table("Each model's gains", "Limits are those of " + findings.noun(findings.lead()) + ".");
  table.compact = true;
  if (findings.models().size() < 2) return table;
  for (const std::size_t point : findings.shown_by_model()) {
    for (std::size_t model = 0; model < findings.models().size(); ++model) {
      table.next_row();
      table.add("change", {findings.name(point)});
      table.add("model", {findings.models()[model]});
      for (const Measure measure : findings.measures()) {
        add_gain(table, findings, name_of(measure), findings.own_gain(point, measure, model));
      }
      add_limits(table, reason_for(findings, point, findings.lead(), model));
    }
  }
  return table;
}

Table costs_table(const SweepFindings& findings) {
  const Measure lead = findings.lead();
  Table table(saved_title(findings, lead) + ", for its cost",
              "A point on the Pareto front is faster than all that cost no more. A "
              "negative cost is a saving, and its gain is for each unit saved.");
  table.compact = true;
  const bool walks = findings.grid().walks();
  const std::string so_far = walks ? " so far" : "";
  for (const CostedPoint& it : findings.costed(lead)) {
    table.next_row();
    table.add("change", {.text = findings.name(it.point), .strong = it.on_front});
    table.add("cost" + so_far, {fmt::format("{:.6g}", it.cost), it.cost});
    table.add("saved" + so_far, gain_cell(it.gain));
    add_gain(table, findings,
             (walks ? "the step alone, for each " : "for each ") + findings.cost_unit(),
             findings.gain_per_cost(it.point, lead));
    table.add("on the front", {it.on_front ? "yes" : "no"});
    if (findings.draw_count() > 0)
      table.add("in draws", out_of_cell(it.on_front_in_draws, findings.draw_count()));
  }
  return table;
}

Table points_table(const SweepFindings& findings) {
  const SweepGrid& grid = findings.grid();
  Table table("Time at each point, of all cases together");
  for (std::size_t point = 0; point < grid.point_count(); ++point) {
    table.next_row();
    if (grid.crossed()) {
      for (const AxisMove& move : grid.moves(point))
        table.add(grid.axes()[move.axis].key, {grid.value(move), move.value});
    } else {
      table.add("point", {point_name(grid, point)});
    }
    const std::optional<SweepTimes> total = findings.total(point);
    const auto add_time = [&](std::string_view column, double SweepTimes::* time) {
      table.add(column, total ? fixed_cell(*total.*time, 2) : Cell{});
      if (findings.draw_count() == 0) return;
      ValueRange range{total ? *total.*time : 0, total ? *total.*time : 0};
      for (const std::size_t draw : findings.runs()) {
        if (total) range.include(*findings.total(point, draw).*time);
      }
      const auto spell = [](double us) { return fixed_cell(us, 2).text; };
      table.add("over the draws", total ? Cell{range_text(range, spell), range.least} : Cell{});
    };
    add_time("device us", &SweepTimes::device_us);
    add_time("total us", &SweepTimes::total_us);
    std::size_t ok = 0;
    std::size_t failed = 0;
    for (std::size_t item = 0; item < grid.case_count(); ++item) {
      const std::optional<Status> status =
          findings.sweep().cells[grid.row_at({0, point, item})].status;
      if (status) ++(status == Status::ok ? ok : failed);
    }
    table.add("ok", count_cell(ok));
    table.add("failed", count_cell(failed));
  }
  return table;
}

}  // namespace npusim
