// What a comparison means, in the words that the terminal and the page share.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/search.hpp"
#include "testbench/studies/compare/drawn_figures.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/step/report.hpp"

namespace npusim {
namespace {

std::string against_text(double us, double baseline_us) {
  if (us == baseline_us) return "the same";
  if (us == 0) return "it copies nothing";
  if (!clearly_less(std::min(us, baseline_us), std::max(us, baseline_us))) return "about the same";
  return us < baseline_us ? fmt::format("{:.2f}x faster", baseline_us / us)
                          : fmt::format("{:.2f}x slower", us / baseline_us);
}

// Ends the sentence with the range of a planner's figure, if there are draws.
void add_drawn_range(std::string& sentence, const Comparison& comparison, std::size_t planner,
                     const FigureOf& figure, const auto& spell, std::string_view what = "") {
  const DrawnFigures drawn(comparison);
  if (const std::optional<ValueRange> range = drawn.range(planner, figure)) {
    add_remark(sentence, fmt::format("{}{} over {}", what, range_text(*range, spell),
                                     counted(drawn.draws(), "draw")));
  }
}

void add_speedup(Sentences& sentences, const Comparison& comparison, std::size_t planner,
                 const ComparedTime& time) {
  add_drawn_range(sentences.back(), comparison, planner, speedup_in(time), factor_text,
                  "a speed-up of ");
}

void add_single_headline(Sentences& sentences, const Comparison& comparison) {
  const Figures& total = comparison.totals.front();
  say(sentences, "With {}, the copies cost {} of device time in {:.0f} {}.",
      comparison.options.planners.front(), duration_text(total.device_us), total.launches,
      total.launches == 1 ? "launch" : "launches");
  add_drawn_range(sentences.back(), comparison, 0, &Figures::device_us, duration_text);
  const std::vector<const ComparedView*> top = comparison.costliest_views(2);
  if (top.size() < 2) return;
  const ComparedView& view = *top.front();
  const Outcome& outcome = view.outcomes.front();
  say(sentences, "The costliest is {} ({}), with {} of it.", view.item.name,
      plan_summary(outcome.plan),
      percent_text(static_cast<double>(view.item.count) * outcome.figures.device_us,
                   total.device_us));
}

void add_contest(Sentences& sentences, const Comparison& comparison, std::size_t rival) {
  const std::vector<std::string>& names = comparison.options.planners;
  const double baseline_us = comparison.totals.front().device_us;
  const Figures& total = comparison.totals[rival];
  say(sentences, "{} takes {} where {} takes {}: {}.", names[rival], duration_text(total.device_us),
      names.front(), duration_text(baseline_us), against_text(total.device_us, baseline_us));
  add_speedup(sentences, comparison, rival, device_time);
  if (comparison.has_steps()) {
    const double baseline_copy_us = comparison.totals.front().copy_us;
    say(sentences, "Its copies alone take {} where those of {} take {}: {}.",
        duration_text(total.copy_us), names.front(), duration_text(baseline_copy_us),
        against_text(total.copy_us, baseline_copy_us));
    add_speedup(sentences, comparison, rival, copy_time);
    const double baseline_queued_us = comparison.totals.front().queued_us;
    say(sentences, "With the waits for the host, it takes {} where {} takes {}: {}.",
        duration_text(total.queued_us), names.front(), duration_text(baseline_queued_us),
        against_text(total.queued_us, baseline_queued_us));
    add_speedup(sentences, comparison, rival, queued_time);
  }
  if (total.device_us < baseline_us) {
    say(sentences,
        "It saves {} of device time: {} by fewer launches, {} by fewer bytes and {} by better "
        "kernels.",
        duration_text(total.gain.us()), duration_text(total.gain.launches_us),
        duration_text(total.gain.bytes_us), duration_text(total.gain.kernel_us));
    add_drawn_range(sentences.back(), comparison, rival, gain_us, duration_text, "in all, ");
  }
  if (total.gain.unmeasured_us != 0) {
    const double us = std::abs(total.gain.unmeasured_us);
    say(sentences,
        "{} of {}'s difference rests on kernels never measured on a real chip. They pay "
        "by the same rules, but their code sizes and set-up are assumed.",
        us > 0.999 * std::abs(total.gain.us()) ? "All" : duration_text(us), names[rival]);
  }
}

void add_others(Sentences& sentences, const Comparison& comparison, std::size_t rival) {
  const std::vector<std::string>& names = comparison.options.planners;
  for (std::size_t other = 1; other < names.size(); ++other) {
    if (other == rival) continue;
    const double us = comparison.totals[other].device_us;
    say(sentences, "{} takes {}: {}.",
        names[other] == "best-stock" ? "The best choice among stock kernels alone" : names[other],
        duration_text(us), against_text(us, comparison.totals.front().device_us));
    add_speedup(sentences, comparison, other, device_time);
  }
}

void add_rankings(Sentences& sentences, const Comparison& comparison, std::size_t rival) {
  const DrawnFigures drawn(comparison);
  if (drawn.draws() == 0) return;
  const std::vector<std::string>& names = comparison.options.planners;
  const Contest device = drawn.contest(device_time);
  say(sentences, "In device time, {} beats {} in {}, and loses in {}.", names[rival], names.front(),
      device.of_draws(device.wins(rival, 0)), device.wins(0, rival));
  std::vector<std::pair<std::string, std::vector<std::string>>> nouns_by_ranking;
  for (const ComparedTime& time : reported_times(comparison)) {
    const std::string ranking = drawn.contest(time).ranking_text(names);
    if (nouns_by_ranking.empty() || nouns_by_ranking.back().first != ranking)
      nouns_by_ranking.push_back({ranking, {}});
    nouns_by_ranking.back().second.emplace_back(time.noun);
  }
  for (const auto& [ranking, nouns] : nouns_by_ranking) {
    say(sentences, "By {}, fastest first: {}.", listed(nouns), ranking);
  }
}

void add_context(Sentences& sentences, const Comparison& comparison) {
  const std::string& name = comparison.options.planners.front();
  const Figures& total = comparison.totals.front();
  if (total.over_bound() && !comparison.has_steps()) {
    say(sentences,
        "No plan can go below {}, an empty launch for each copy plus its bytes; {} "
        "takes {:.2f}x that.",
        duration_text(total.bound_us), name, *total.over_bound());
    add_drawn_range(sentences.back(), comparison, 0, &Figures::over_bound, factor_text);
  }
  if (total.copy_over_bound() && comparison.has_steps()) {
    say(sentences,
        "No plan brings the copies below {}, an empty launch for each plus its bytes; {} takes {} "
        "that.",
        duration_text(total.copy_bound_us), name, factor_text(*total.copy_over_bound()));
    add_drawn_range(sentences.back(), comparison, 0, &Figures::copy_over_bound, factor_text);
  }
  if (const std::optional<double> step_us = comparison.options.step_us) {
    say(sentences, "With {}, the {} fill {} of a {} step, or {} with host launch costs.", name,
        comparison.has_steps() ? "kernels" : "copies", percent_text(total.device_us, *step_us),
        duration_text(*step_us), percent_text(total.queued_us, *step_us));
  }
}

}  // namespace

std::size_t challenger(const Comparison& comparison) {
  const auto rank = [&](std::size_t planner) {
    return std::pair(is_search_planner(comparison.options.planners[planner]),
                     comparison.totals[planner].device_us);
  };
  std::size_t found = 0;
  for (std::size_t planner = 1; planner < comparison.totals.size(); ++planner) {
    if (found == 0 || rank(planner) <= rank(found)) found = planner;
  }
  return found;
}

Sentences failed_draw_sentences(const Comparison& comparison) {
  const auto failed = [](const DrawnTotals& drawn) { return drawn.status != Status::ok; };
  const auto first = std::ranges::find_if(comparison.draws, failed);
  if (first == comparison.draws.end()) return {};
  return {
      fmt::format("The totals' ranges and rankings leave out {} of {}, in which a case failed. The "
                  "first is draw {}: {}",
                  std::ranges::count_if(comparison.draws, failed),
                  counted(std::ssize(comparison.draws), "draw"),
                  first - comparison.draws.begin() + 1, first->error)};
}

Sentences verdict_sentences(const Comparison& comparison) {
  const Sentences on_copies = copy_sentences(counted_sides(comparison).front());
  Sentences sentences = comparison.has_steps() ? on_copies : Sentences();
  if (comparison.has_steps())
    add_drawn_range(sentences.front(), comparison, 0, &Figures::copy_share, share_text);
  if (std::ranges::none_of(comparison.views, &ComparedView::counted)) {
    sentences.emplace_back("No case counts towards the totals.");
  } else if (comparison.totals.front().launches == 0) {
    say(sentences, "{} finds nothing to copy.", comparison.options.planners.front());
  } else if (const std::size_t rival = challenger(comparison); rival > 0) {
    add_contest(sentences, comparison, rival);
    add_others(sentences, comparison, rival);
    add_rankings(sentences, comparison, rival);
  } else if (!comparison.has_steps()) {
    add_single_headline(sentences, comparison);
  }
  if (!comparison.has_steps()) append(sentences, on_copies);
  add_context(sentences, comparison);
  append(sentences, omission_sentences(comparison.failed_views(), comparison.operands_left_out()));
  append(sentences, failed_draw_sentences(comparison));
  if (DrawnFigures(comparison).draws() > 0) sentences.push_back(draws_caveat());
  append(sentences, comparison.footnotes().sentences());
  return sentences;
}

}  // namespace npusim
