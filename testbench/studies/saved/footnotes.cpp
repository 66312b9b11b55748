#include "testbench/studies/saved/footnotes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {
namespace {

constexpr std::size_t most_notes = 5;

}  // namespace

void Footnotes::add(const ResultRow& row) {
  const RowConditions& conditions = row.conditions;
  for (const std::string& note : row.notes) cases_by_note_[note].insert(row.name);
  // Without a chip, nothing ran under these conditions.
  if (conditions.chip.empty() && !row.ok()) return;
  const std::size_t at = std::min(conditions.chip.rfind('@'), conditions.chip.size());
  const std::string chip = at == 0 ? "an unrecorded chip" : conditions.chip.substr(0, at);
  hashes_by_chip_[chip].insert(conditions.chip.substr(at));
  for (const std::string& setting : conditions.settings) settings_by_chip_[chip].insert(setting);
  for_each_condition(
      [&](const Condition& it) { values_by_condition_[it.key].insert(conditions.text(it)); });
  if (!conditions.version.empty()) versions_.insert(conditions.version);
  if (!row.ok()) return;
  checks_.insert(row.verified ? "bytes checked" : "timing only");
  host_worked_ = host_worked_ || !row.kernels.empty() || conditions.transfers;
  if (row.is_step() || row.stand_in_us > 0) in_stand_ins_.add(row.stand_in_us, row.device_us);
  if (row.is_step()) {
    (row.host_is_limit() ? idle_under_host_ : idle_under_chip_).add(row.idle_us, row.span_us);
  }
  for (const KernelRow& kernel : row.kernels) {
    if (kernel.role == Role::stand_in) {
      stand_ins_.insert(kernel.op);
      continue;
    }
    if (kernel.role == Role::timed_op && row.verified) without_values_.insert(kernel.op);
    if (kernel.evidence == Evidence::unmeasured) unmeasured_.insert(kernel.op);
    if (kernel.evidence == Evidence::extrapolated) extrapolated_.insert(kernel.op);
    if (kernel.evidence == Evidence::calibrated) calibrated_.insert(kernel.op);
  }
}

void Footnotes::Shares::add(double part, double whole) {
  if (whole == 0) return;
  ++rows;
  least = std::min(least, part / whole);
  most = std::max(most, part / whole);
}

std::string Footnotes::Shares::text() const {
  const std::string low = percent_text(least, 1);
  const std::string high = percent_text(most, 1);
  return low == high ? low : low + " to " + high;
}

void Footnotes::add_step_sentences(Sentences& sentences) const {
  const std::int64_t steps = idle_under_host_.rows + idle_under_chip_.rows;
  const auto among = [&](const Shares& some) {
    return some.rows == steps ? "" : fmt::format(" in {} of {} runs", some.rows, steps);
  };
  if (idle_under_host_.rows > 0) {
    say(sentences,
        "The host, not the chip, is the limit{}: the chip waits for launches for {} of the step, "
        "so "
        "fewer launches gain more than faster kernels.",
        among(idle_under_host_), idle_under_host_.text());
  }
  if (idle_under_chip_.rows > 0) {
    say(sentences, "The chip is the limit{}: it waits for launches for {} of the step.",
        among(idle_under_chip_), idle_under_chip_.text());
  }
  if (!stand_ins_.empty()) {
    say(sentences,
        "Stand-ins, which only read their inputs and write a result, take {} of the device time{}: "
        "{}.",
        in_stand_ins_.text(), in_stand_ins_.rows > 1 ? " of a run" : "", listed(stand_ins_));
  } else if (in_stand_ins_.rows > 0) {
    sentences.emplace_back("Stand-ins take 0% of the device time.");
  }
  if (!without_values_.empty()) {
    say(sentences, "The work of {} is simulated, but not the values, so those are not checked.",
        listed(without_values_));
  }
}

std::string Footnotes::chips_text() const {
  std::vector<std::string> chips;
  for (const auto& [chip, hashes] : hashes_by_chip_) {
    std::string& text = chips.emplace_back(chip);
    text += hashes.size() == 1 ? *hashes.begin() : fmt::format(" in {} variants", hashes.size());
    const auto settings = settings_by_chip_.find(chip);
    if (settings != settings_by_chip_.end()) {
      text += fmt::format(" ({})", fmt::join(settings->second, " "));
    }
  }
  return listed(chips);
}

std::string Footnotes::conditions() const {
  if (hashes_by_chip_.empty()) return "nothing was simulated";
  std::vector<std::string> parts{chips_text()};
  const auto add_phrase = [&](const Condition& condition, const auto& fallback) {
    Names values = values_by_condition_.at(condition.key);
    const bool stated = is_case_condition(condition.key);
    if (values.erase("") > 0 && stated) values.insert("unrecorded");
    const bool partly = !stated && values.erase(condition_text(fallback)) > 0;
    if (values.empty()) return;
    parts.push_back(fmt::format(fmt::runtime(condition.phrase), fmt::arg("values", listed(values)),
                                fmt::arg("s", values.size() > 1 ? "s" : ""),
                                fmt::arg("partly", partly ? "partly " : "")));
  };
  for_each_condition(add_phrase, Conditions());
  if (!checks_.empty()) parts.push_back(fmt::format("{}", fmt::join(checks_, " or ")));
  if (!versions_.empty() && versions_ != Names{std::string(version())}) {
    parts.push_back("by npusim " + listed(versions_));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> Footnotes::sentences() const {
  std::vector<std::string> sentences;
  add_step_sentences(sentences);
  if (!unmeasured_.empty()) {
    Names wholly;
    Names partly;
    for (const std::string& op : unmeasured_) {
      (extrapolated_.contains(op) || calibrated_.contains(op) ? partly : wholly).insert(op);
    }
    std::vector<std::string> times;
    if (!wholly.empty()) times.push_back("the times of " + listed(wholly));
    if (!partly.empty()) times.push_back("some times of " + listed(partly));
    sentences.push_back(fmt::format("No measurement on a real chip stands behind {}.",
                                    fmt::join(times, ", nor behind ")));
  }
  if (!extrapolated_.empty()) {
    sentences.push_back(fmt::format(
        "Times of {} are extrapolated, to chips, sizes or launches that were never measured.",
        listed(extrapolated_)));
  }
  if (host_worked_) {
    sentences.emplace_back(
        "The host's costs, which device time leaves out, are rough, and lack the framework's own.");
  }
  // Those that concern most cases come first.
  std::multimap<std::size_t, std::string, std::greater<>> notes;
  for (const auto& [note, cases] : cases_by_note_) {
    const std::string whose =
        cases.size() == 1 ? *cases.begin() : counted(std::ssize(cases), "case");
    notes.emplace(cases.size(), fmt::format("Assumed for {}: {}.", whose, note));
  }
  std::size_t shown = 0;
  for (const auto& [cases, note] : notes) {
    if (++shown <= most_notes) sentences.push_back(note);
  }
  if (notes.size() > most_notes) {
    sentences.push_back(fmt::format("The rows' notes hold {}.",
                                    counted(notes.size() - most_notes, "more assumption")));
  }
  return sentences;
}

std::vector<std::string> omission_sentences(std::int64_t failed_cases, std::int64_t operands) {
  std::vector<std::string> sentences;
  if (failed_cases > 0) {
    sentences.push_back(
        fmt::format("The totals leave out {} that failed.", counted(failed_cases, "case")));
  }
  if (operands > 0) {
    sentences.push_back(fmt::format(
        "The totals leave out {}, which a real chip seldom copies; --matmul-operands counts them.",
        counted(operands, "matmul operand")));
  }
  return sentences;
}

std::string sentence_lines(const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += printable(sentence) + "\n";
  return text;
}

}  // namespace npusim
