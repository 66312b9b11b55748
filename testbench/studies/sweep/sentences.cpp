// What a sweep's summary says in words.
#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/sweep/coupling.hpp"
#include "testbench/studies/sweep/findings.hpp"
#include "testbench/studies/sweep/names.hpp"
#include "testbench/studies/sweep/reason.hpp"

namespace npusim {
namespace {

using Points = std::vector<std::size_t>;

std::string listed_in_short(std::vector<std::string> names, std::size_t most = 5) {
  if (const std::size_t all = names.size(); all > most) {
    names.resize(most - 1);
    names.push_back(fmt::format("{} more", all - names.size()));
  }
  return listed(names);
}

// "saves 12.3% of the whole step (11.0% to 14.1%)".
std::string effect_phrase(const SweepFindings& findings, const SweepGain& gain, Measure measure) {
  const std::string noun = findings.noun(measure);
  if (gain.nominal == 0) return fmt::format("leaves {} as it is", noun);
  const bool saves = gain.nominal > 0;
  std::string phrase = fmt::format("{} {} {} {}", saves ? "saves" : "adds",
                                   gain_size_text(gain.nominal), saves ? "of" : "to", noun);
  const auto [least, most] = gain.range();
  if (least == most) return phrase;
  const auto spell = [](double it) { return (it < 0 ? "-" : "") + gain_size_text(it); };
  const ValueRange range = saves ? ValueRange{least, most} : ValueRange{-most, -least};
  return fmt::format("{} ({})", phrase, range_text(range, spell));
}

std::string effects_phrase(const SweepFindings& findings, std::size_t point) {
  std::vector<std::string> phrases;
  for (const Measure measure : findings.measures()) {
    if (measure == Measure::total && measure != findings.lead()) continue;
    // The sentence names one set of models.
    if (findings.models_in(measure) != findings.models_in(findings.lead())) continue;
    if (const auto gain = findings.gain(point, measure))
      phrases.push_back(effect_phrase(findings, *gain, measure));
  }
  if (phrases.size() == 2 && phrases[0].starts_with("saves ") && phrases[1].starts_with("saves "))
    phrases[1].erase(0, phrases[1].find(' ') + 1);
  return listed(phrases);
}

std::string scope_phrase(const SweepFindings& findings) {
  const bool mean = findings.models_in(findings.lead()).size() > 1;
  return (mean ? "as the " : "on ") + findings.scope(findings.lead());
}

bool helps(const SweepFindings& findings, std::size_t point, Measure measure) {
  return findings.gain(point, measure)->sign() == GainSign::faster;
}

// Points that only add a useless change to the best are no rivals of it.
Points rivals_of_best(const SweepFindings& findings, const Points& ranked, Measure measure) {
  const std::vector<AxisMove> best = findings.changes(ranked.front());
  const double best_us = *findings.time_us(ranked.front(), measure);
  Points rivals = ranked;
  std::erase_if(rivals, [&](std::size_t point) {
    const std::vector<AxisMove> moves = findings.changes(point);
    const auto has = [&](const AxisMove& move) { return std::ranges::count(moves, move) > 0; };
    return point != ranked.front() && std::ranges::all_of(best, has) &&
           !clearly_less(best_us, *findings.time_us(point, measure));
  });
  return rivals;
}

// "ub.kib=384 gains most, tied with l2.mib=384".
std::string winner_phrase(const SweepFindings& findings, const Points& ranked, Measure measure) {
  if (ranked.size() == 1) return findings.name(ranked.front()) + " helps";
  const double best_us = *findings.time_us(ranked.front(), measure);
  std::vector<std::string> tied;
  for (const std::size_t point : rivals_of_best(findings, ranked, measure)) {
    if (point != ranked.front() && !clearly_less(best_us, *findings.time_us(point, measure)))
      tied.push_back(findings.name(point));
  }
  if (tied.size() > 1) tied = {counted(std::ssize(tied), "other")};
  return findings.name(ranked.front()) + " gains most" +
         (tied.empty() ? "" : ", tied with " + tied.front());
}

void add_reason(Sentences& sentences, const SweepFindings& findings, std::size_t point) {
  const std::optional<ChangeReason> reason = reason_for(findings, point, findings.lead());
  if (!reason || reason->changed_most.bound.empty()) return;
  const auto& [bound, before, after] = reason->changed_most;
  const std::string& first = reason->limit_before.bound;
  const std::string& last = reason->limit_after.bound;
  say(sentences, "With {}, the time limited by {} {} from {} to {} of the {}{}{}.",
      findings.name(point), bound, after < before ? "falls" : "rises", share_text(before),
      share_text(after), findings.grid().walks() ? "time before" : "base's time",
      last.empty()    ? ""
      : first == last ? fmt::format("; the main limit is still {}", last)
                      : fmt::format("; the main limit moves from {} to {}", first, last),
      reason->kernels_change() ? ". The copies also take other kernels or strategies, whose own "
                                 "design may be part of that"
                               : "");
}

// So that the answer needs no glossary.
void add_meanings(Sentences& sentences, const SweepFindings& findings, std::size_t point) {
  std::vector<std::string> meanings;
  for (const AxisMove& move : findings.changes(point)) {
    for (const Parameter& parameter : chip_parameters()) {
      if (findings.grid().axes()[move.axis].has_key(parameter.key))
        meanings.push_back(fmt::format("{}: {}.", parameter.key, parameter.description));
    }
  }
  if (meanings.size() <= 2) append(sentences, meanings);
}

void add_host_effect(Sentences& sentences, const SweepFindings& findings, std::size_t point) {
  const std::optional<SweepGain> gain = findings.gain(point, Measure::total);
  if (!gain || findings.lead() == Measure::total) return;
  say(sentences, "With the host's costs, it {}.", effect_phrase(findings, *gain, Measure::total));
}

void add_other_winners(Sentences& sentences, const SweepFindings& findings) {
  const std::size_t best = findings.ranked(findings.lead()).front();
  for (const Measure measure : {Measure::copies, Measure::total}) {
    const Points ranked = findings.ranked(measure);
    if (ranked.empty() || !helps(findings, ranked.front(), measure) ||
        !clearly_less(*findings.time_us(ranked.front(), measure),
                      *findings.time_us(best, measure))) {
      continue;
    }
    say(sentences, "{}, {}: it {}.",
        measure == Measure::copies ? "For the copies alone" : "For the total time",
        winner_phrase(findings, ranked, measure),
        effect_phrase(findings, *findings.gain(ranked.front(), measure), measure));
  }
}

void add_certainty(Sentences& sentences, const SweepFindings& findings, const Points& ranked) {
  if (findings.draw_count() == 0) return;
  const Measure lead = findings.lead();
  const Contest contest = findings.contest(rivals_of_best(findings, ranked, lead), lead);
  const std::int64_t tied = contest.shares_lead(0);
  std::string text = fmt::format("It beats the base in {}",
                                 contest.of_draws(findings.gain(ranked[0], lead)->sign_holds()));
  if (contest.nominal.size() > 1) {
    text += fmt::format(", and is first in {}", contest.leads(0));
    if (tied > 0) text += fmt::format(" and tied for first in {}", tied);
  }
  sentences.push_back(text + ".");
}

// Each knob enters with its best value.
void add_knob_ranking(Sentences& sentences, const SweepFindings& findings, Measure measure) {
  std::set<std::size_t> axes;
  Points entrants;
  std::vector<std::string> names;
  for (const std::size_t point : findings.single_changes(measure)) {
    if (!axes.insert(findings.changes(point).front().axis).second) continue;
    entrants.push_back(point);
    names.push_back(findings.name(point));
  }
  if (entrants.size() < 2 || findings.draw_count() == 0) return;
  say(sentences, "For {}, the knobs rank {}.", findings.noun(measure),
      findings.contest(entrants, measure).ranking_text(names));
}

// "a by 12.3% and b by 1.5%", the greatest first.
std::string losses_text(const std::multimap<double, std::string>& names_by_gain) {
  std::vector<std::string> losses;
  for (const auto& [gain, name] : names_by_gain)
    losses.push_back(fmt::format("{} by {}", name, gain_size_text(gain)));
  return listed_in_short(losses, 4);
}

void add_losses(Sentences& sentences, const SweepFindings& findings, Measure measure) {
  std::multimap<double, std::string> losses;
  for (const std::size_t point : findings.single_changes(measure)) {
    const std::optional<SweepGain> gain = findings.own_gain(point, measure);
    if (gain && gain->sign() == GainSign::slower)
      losses.emplace(gain->nominal, findings.name(point));
  }
  if (losses.empty()) return;
  say(sentences, "Slower in {}: {}.", findings.noun(measure), losses_text(losses));
}

void add_idle_changes(Sentences& sentences, const SweepFindings& findings) {
  std::vector<std::string> idle;
  const Points points = findings.single_changes(findings.lead());
  for (const std::size_t point : points) {
    const std::size_t origin = findings.origin_of(point);
    if (findings.total(origin) && !findings.rows_differ(point, origin))
      idle.push_back(findings.name(point));
  }
  if (idle.empty()) return;
  const bool combined = findings.ranked(findings.lead()).size() > points.size();
  say(sentences, "{}{}: {}.", findings.sweep().finished() ? "No effect" : "Alike so far",
      combined ? " alone" : "", listed_in_short(idle, 8));
}

void add_slowed_models(Sentences& sentences, const SweepFindings& findings) {
  constexpr std::size_t most_sentences = 4;
  std::vector<std::string> others;
  std::size_t said = 0;
  for (const std::size_t point : findings.shown_by_model()) {
    for (const Measure measure : findings.measures()) {
      const std::optional<SweepGain> mean = findings.own_gain(point, measure);
      const std::vector<std::size_t> slowed = findings.slowed_models(point, measure);
      if (!mean || mean->sign() == GainSign::slower || slowed.empty()) continue;
      std::multimap<double, std::string> by_gain;
      for (const std::size_t model : slowed)
        by_gain.emplace(findings.own_gain(point, measure, model)->nominal,
                        findings.models()[model]);
      if (++said > most_sentences) {
        others.push_back(findings.name(point));
      } else {
        say(sentences, "In {}, {} {} on the mean but slows {} of {} models: {}.",
            findings.noun(measure), findings.name(point),
            mean->sign() == GainSign::faster ? "helps" : "ties", slowed.size(),
            findings.models().size(), losses_text(by_gain));
      }
      break;
    }
  }
  if (!others.empty()) say(sentences, "Some models also lose by {}.", listed_in_short(others));
}

std::int64_t bytes_in_flight_at(const SweepFindings& findings, std::size_t point) {
  const auto& details = findings.sweep().details;
  const auto row = details.lower_bound(findings.grid().row_at({0, point, 0}));
  const bool found = row != details.end() && findings.grid().place_of(row->first).point == point;
  return found ? row->second.bytes_in_flight : 0;
}

// A request is a line, so a shorter line alone also leaves a pipe fewer bytes in flight.
void add_bytes_in_flight(Sentences& sentences, const SweepFindings& findings) {
  const SweepGrid& grid = findings.grid();
  std::vector<std::string> moved;
  std::string holding;
  std::int64_t before = 0;
  for (const std::size_t point : findings.single_changes(findings.lead())) {
    const AxisMove move = findings.changes(point).front();
    const SweepAxis& axis = grid.axes()[move.axis];
    if (!axis.has_key(line_key) || axis.has_key(requests_key)) continue;
    before = bytes_in_flight_at(findings, findings.origin_of(point));
    const std::int64_t after = bytes_in_flight_at(findings, point);
    const std::string line = axis.part(grid.value(move), line_key);
    if (after > 0 && after == before) continue;
    moved.push_back(fmt::format("{} with {}", format_bytes(after), findings.name(point)));
    const double requests = static_cast<double>(before) / to_number(line).value_or(1);
    const Parameter& limits = find_parameter(requests_key);
    if (requests >= limits.least && requests <= limits.most && requests == std::floor(requests))
      holding += fmt::format("{}{}+{}", holding.empty() ? "" : ",", line, requests);
  }
  if (moved.empty()) return;
  say(sentences, "The bytes in flight, {} times {}, move with the line{}.", line_key, requests_key,
      before == 0 ? "" : fmt::format(": from {} to {}", format_bytes(before), listed(moved)));
  const auto holds_them = [](const SweepAxis& axis) {
    return axis.has_key(line_key) && axis.has_key(requests_key);
  };
  if (grid.walks() || std::ranges::any_of(grid.axes(), holds_them)) return;
  say(sentences, "To hold them, move both: --vary {}+{}={}.", line_key, requests_key,
      holding.empty() ? "BYTES+REQUESTS" : holding);
}

void add_base(Sentences& sentences, const SweepFindings& findings) {
  const SweepGrid& grid = findings.grid();
  const std::size_t base = *findings.base();
  if (!grid.crossed()) return say(sentences, "The base is {}.", findings.base_in_full());
  std::vector<std::string> absent;
  for (const std::size_t index : findings.axes_off_own()) {
    const SweepAxis& axis = grid.axes()[index];
    if (!axis.own.empty()) absent.push_back(axis.key + "=" + axis.own);
  }
  say(sentences, "The base is the point {}{}.", point_name(grid, base),
      base != findings.sweep().base
          ? fmt::format(", since {} fails", point_name(grid, *findings.sweep().base))
      : !absent.empty()
          ? fmt::format(", since the values leave out {}, which holds without --vary; list that "
                        "too, or use --one-at-a-time, to count from it",
                        listed(absent))
      : findings.axes_off_own().empty() && !findings.sweep().base_chip.empty()
          ? ", which is " + findings.base_name()
          : "");
}

void add_walk_answer(Sentences& sentences, const SweepFindings& findings, const Points& steps) {
  const std::size_t last = findings.grid().point_count() - 1;
  const std::string& target = findings.sweep().last_chip;
  say(sentences, "The walk from {} {} {}, {}.", findings.base_name(),
      steps.back() != last ? "as far as " + findings.name(steps.back())
      : target.empty()     ? "to its end"
                           : "to " + target,
      effects_phrase(findings, steps.back()), scope_phrase(findings));
  add_host_effect(sentences, findings, steps.back());
  const auto own = [&](std::size_t point) {
    return findings.own_gain(point, findings.lead()).value_or(SweepGain());
  };
  const std::size_t largest =
      std::ranges::max(steps, {}, [&](std::size_t point) { return std::abs(own(point).nominal); });
  if (own(largest).sign() == GainSign::tie) return;
  say(sentences, "The largest change is {}, which {}.", findings.name(largest),
      effect_phrase(findings, own(largest), findings.lead()));
  add_reason(sentences, findings, largest);
  say(sentences, "Each step's gain counts from the step before, so it depends on their order.");
}

void add_best_change(Sentences& sentences, const SweepFindings& findings, const Points& ranked) {
  const std::size_t best = ranked.front();
  if (helps(findings, best, findings.lead())) {
    say(sentences, "{}: against {} it {}, {}.", winner_phrase(findings, ranked, findings.lead()),
        findings.base_name(), effects_phrase(findings, best), scope_phrase(findings));
    add_meanings(sentences, findings, best);
    add_certainty(sentences, findings, ranked);
    add_host_effect(sentences, findings, best);
    add_reason(sentences, findings, best);
  } else {
    say(sentences, "No change saves {}% of {} against {}: {}{} {}, {}.", 100 * tie_margin,
        findings.noun(findings.lead()), findings.base_name(), ranked.size() > 1 ? "at best, " : "",
        findings.name(best), effects_phrase(findings, best), scope_phrase(findings));
    add_reason(sentences, findings, best);
  }
  add_other_winners(sentences, findings);
}

// Of single changes, since a combination would take the credit for those of its parts that are
// free.
void add_best_buy(Sentences& sentences, const SweepFindings& findings,
                  const std::map<std::size_t, double>& costs) {
  const Measure lead = findings.lead();
  std::optional<std::pair<double, std::size_t>> best;
  for (const std::size_t point : findings.single_changes(lead)) {
    const std::optional<SweepGain> each = findings.gain_per_cost(point, lead);
    if (each && costs.at(point) > costs.at(findings.origin_of(point)) && each->nominal > 0) {
      best = std::max(best, std::optional(std::pair(each->nominal, point)));
    }
  }
  if (!best) return;
  say(sentences, "Of the changes that cost something, {} pays best: {} of {} for each {}.",
      findings.name(best->second), gain_size_text(best->first), findings.noun(lead),
      findings.cost_unit());
  const SweepGain gain = *findings.own_gain(best->second, lead);
  if (gain.sign() != GainSign::tie) return;
  say(sentences, "But its gain, {}, is within a tie.", gain_with_range(gain));
}

void add_costs(Sentences& sentences, const SweepFindings& findings) {
  std::map<std::size_t, double> costs;
  std::vector<std::string> front;
  for (const CostedPoint& it : findings.costed(findings.lead())) {
    costs[it.point] = it.cost;
    if (it.on_front) front.push_back(findings.name(it.point));
  }
  add_best_buy(sentences, findings, costs);
  say(sentences, "The Pareto front, from the cheapest: {}.", listed_in_short(front, 10));
  std::vector<std::string> uncosted;
  for (const std::size_t point : findings.ranked(findings.lead())) {
    if (!costs.contains(point)) uncosted.push_back(findings.name(point));
  }
  if (uncosted.empty()) return;
  say(sentences, "The front leaves out {}, for lack of a cost.", listed_in_short(uncosted));
}

std::string why_no_gains(const SweepFindings& findings) {
  if (!findings.sweep().finished()) return "too few points have all their rows so far";
  if (!findings.base() || !findings.total(*findings.base())) return "the base failed";
  if (findings.grid().point_count() > 1) return "no other point has a time to compare";
  return findings.grid().crossed()
             ? "it has one point; --one-at-a-time sets that against the base chip"
             : "every value is the base chip's own";
}

void add_models_outside_means(Sentences& sentences, const SweepFindings& findings) {
  for (const Measure measure : findings.measures()) {
    std::vector<std::string> outside;
    for (std::size_t model = 0; model < findings.models().size(); ++model) {
      if (std::ranges::count(findings.models_in(measure), model) == 0)
        outside.push_back(findings.models()[model]);
    }
    if (outside.empty()) continue;
    say(sentences, "The mean of {} leaves out {}, for lack of {}.", findings.noun(measure),
        listed_in_short(outside),
        measure == Measure::copies ? "copies at some point" : "kernels other than copies");
  }
}

}  // namespace

Sentences answer_sentences(const SweepFindings& findings) {
  const SavedSweep& sweep = findings.sweep();
  Sentences sentences;
  if (!sweep.finished()) {
    say(sentences, "The sweep is unfinished: all that follows rests on {} of its {} rows.",
        sweep.saved_rows(), std::max(sweep.planned_rows, sweep.cells.size()));
  }
  const Points ranked = findings.ranked(findings.lead());
  if (ranked.empty()) {
    say(sentences, "The sweep shows no gains, since {}.", why_no_gains(findings));
    return sentences;
  }
  (sweep.grid.walks() ? add_walk_answer : add_best_change)(sentences, findings, ranked);
  add_slowed_models(sentences, findings);
  std::vector<std::string> failed;
  for (std::size_t point = 0; sweep.finished() && point < sweep.grid.point_count(); ++point) {
    if (!findings.total(point)) failed.push_back(point_name(sweep.grid, point));
  }
  if (!failed.empty())
    say(sentences, "Not ranked, since rows failed: {}.", listed_in_short(failed));
  add_base(sentences, findings);
  return sentences;
}

Sentences further_sentences(const SweepFindings& findings) {
  Sentences sentences;
  if (findings.ranked(findings.lead()).empty()) return sentences;
  for (const Measure measure : findings.measures()) {
    if (!findings.grid().walks()) add_knob_ranking(sentences, findings, measure);
  }
  for (const Measure measure : findings.measures()) add_losses(sentences, findings, measure);
  add_idle_changes(sentences, findings);
  add_bytes_in_flight(sentences, findings);
  if (findings.has_costs()) add_costs(sentences, findings);
  return sentences;
}

Sentences trust_sentences(const SweepFindings& findings) {
  const SavedSweep& sweep = findings.sweep();
  Sentences sentences;
  std::int64_t without_total = 0;
  for (std::size_t point = 0; point < sweep.grid.point_count(); ++point)
    without_total += findings.total(point) ? 0 : 1;
  if (without_total > 0) {
    say(sentences, "Left out: {} of {}, whose rows failed or are missing.", without_total,
        counted(static_cast<std::int64_t>(sweep.grid.point_count()), "point"));
  }
  append(sentences,
         omission_sentences(findings.cases_that_never_ran(), findings.operands_left_out()));
  add_models_outside_means(sentences, findings);
  if (const std::size_t draws = sweep.grid.draw_count(); findings.draw_count() < draws) {
    say(sentences, "Ranges and rankings leave out {} of {}, whose rows failed or are missing.",
        draws - findings.draw_count(), counted(draws, "draw"));
  }
  append(sentences, sweep.remarks);
  if (findings.draw_count() > 0) sentences.push_back(draws_caveat());
  append(sentences, sweep.footnotes.sentences());
  return sentences;
}

}  // namespace npusim
