#include "testbench/cli/run_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/log.hpp"
#include "testbench/run/planning.hpp"

namespace npusim {
namespace {

std::string microseconds(double us) { return fmt::format("{:.2f}", us); }

std::string bandwidth(double bytes, double us) {
  return us > 0 ? fmt::format("{:.1f}", bytes / us / 1e3) : "";
}

// That of the kernel that takes longest.
std::string main_bound(const Result& result) {
  const auto longest = std::ranges::max_element(result.kernels, {}, &KernelResult::us);
  return longest == result.kernels.end() ? "" : longest->bound;
}

std::string outcome(const Result& result) {
  return std::string(result.ok() && result.verified ? "verified" : status_name(result.status));
}

}  // namespace

RunSummary::Group::Group()
    : table({{"case"},
             {"count", Align::right},
             {"size", Align::right},
             {"kernels"},
             {"device us", Align::right},
             {"total us", Align::right},
             {"GB/s", Align::right},
             {"bound"},
             {"status"}}) {}

void RunSummary::Group::add(const Result& result) {
  ++cases;
  if (!result.ok()) {
    const std::string steps = result.plan.steps.empty() ? "" : plan_summary(result.plan);
    table.add_row(
        {result.name, std::to_string(result.count), "", steps, "", "", "", "", outcome(result)});
    return;
  }
  const auto bytes = static_cast<double>(result.output_bytes);
  table.add_row({result.name, std::to_string(result.count), format_bytes(result.output_bytes),
                 plan_summary(result.plan), microseconds(result.device_us),
                 microseconds(result.total_us), bandwidth(bytes, result.device_us),
                 main_bound(result), outcome(result)});
  const auto count = static_cast<double>(result.count);
  uses += count;
  output_bytes += count * bytes;
  device_us += count * result.device_us;
  total_us += count * result.total_us;
}

std::string RunSummary::Group::text() const {
  if (uses <= 1) return table.text();
  Table whole = table;
  whole.add_rule();
  whole.add_row({"total, weighted by count", fmt::format("{:.0f}", uses),
                 format_bytes(static_cast<std::int64_t>(std::min(output_bytes, 9e18))), "",
                 microseconds(device_us), microseconds(total_us),
                 bandwidth(output_bytes, device_us)});
  return whole.text();
}

RunSummary::RunSummary(const RunOptions& options, bool count_matmul_operands)
    : options_(options), count_matmul_operands_(count_matmul_operands) {}

void RunSummary::add(const Result& result) {
  (result.matmul_operand && !count_matmul_operands_ ? apart_ : counted_).add(result);
  if (!result.chip.empty()) chips_.insert(result.chip);
  if (!result.ok()) ++failed_;
  for (const KernelResult& kernel : result.kernels) {
    if (kernel.evidence == "unmeasured") unmeasured_.insert(kernel.op);
  }
}

std::string RunSummary::verdict() const {
  const std::int64_t cases = counted_.cases + apart_.cases;
  const std::string counted = fmt::format("{} case{}", cases, cases == 1 ? "" : "s");
  if (failed_ > 0)
    return fmt::format("{} of {} failed; totals leave them out.\n", failed_, counted);
  return fmt::format(
      "{}, {}.\n", counted,
      options_.device.timing_only ? "timing only: no bytes were checked" : "every byte verified");
}

std::string RunSummary::text() const {
  std::string text;
  if (!chips_.empty()) {
    text = printable(fmt::format("{}, planner {}, {} L2{}", fmt::join(chips_, " and "),
                                 conditions_for({}, options_).planner,
                                 l2_state_name(conditions_for({}, options_).l2),
                                 options_.transfers ? ", with transfers" : "")) +
           "\n\n";
  }
  if (counted_.cases > 0) text += counted_.text() + "\n";
  if (apart_.cases > 0) {
    text +=
        "Matmul operands, which a real chip usually reads in place (--matmul-operands counts "
        "them):\n\n" +
        apart_.text() + "\n";
  }
  text += verdict();
  if (!unmeasured_.empty()) {
    text += fmt::format("No measurement on a real chip stands behind the times of {}.\n",
                        fmt::join(unmeasured_, ", "));
  }
  return text;
}

void log_result(const Result& result) {
  for (const std::string& note : result.notes) {
    log_warning(printable(fmt::format("{}: {}", result.name, note)));
  }
  if (!result.ok()) log_error(printable(result.error));
}

}  // namespace npusim
