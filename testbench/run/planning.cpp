#include "testbench/run/planning.hpp"

#include <algorithm>
#include <map>
#include <new>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "kernels/operator.hpp"
#include "npu_model/replacements.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/run/schedule.hpp"
#include "testbench/run/search.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

// The storage of a real tensor does not end with its view, but with a whole outermost row.
void grow_to_whole_rows(TensorLayout& layout) {
  const View& view = layout.view;
  if (layout.storage_elements != least_storage(view) || layout.storage_elements == 0) return;
  std::int64_t row = 1;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) row = std::max(row, view.strides[axis]);
  }
  if (layout.storage_elements < std::int64_t{1} << 56) {
    layout.storage_elements = round_up(layout.storage_elements, row);
  }
}

void note_defaulted_storage(const Planner& planner, const CopyRequest& request, const Chip& chip,
                            Result& result) {
  CopyRequest roomier = request;
  grow_to_whole_rows(roomier.src);
  if (roomier == request) return;
  const std::string chosen = plan_summary(result.plan);
  const std::string other = plan_summary(make_plan(planner, roomier, chip));
  if (other == chosen) return;
  result.notes.push_back(fmt::format(
      "no storage size was given, and the default of {} elements makes the plan {}; with "
      "\"storage\": {} it would be {}",
      request.src.storage_elements, chosen, roomier.src.storage_elements, other));
}

std::string request_key(const CopyRequest& request) {
  return fmt::format("{} {}", static_cast<int>(request.aliasing),
                     case_to_json({.job = request}).dump());
}

bool names_its_step(const SequenceEntry& entry) { return entry.step.has_value(); }

Role role_of(const SequenceEntry& entry) {
  if (!entry.step) return Role::copy;
  if (op_name(entry.step->op) == stand_in_name) return Role::stand_in;
  return computes_values(entry.step->op) ? Role::op : Role::timed_op;
}

void add_steps(Result& result, const SequenceEntry& entry, const Plan& plan) {
  DType held = entry.step ? entry.step->dtype : entry.inputs.front().layout.dtype;
  for (const Step& step : plan.steps) {
    result.plan.steps.push_back(step);
    result.origins.push_back({role_of(entry), entry.from, step.dtype != held});
    if (const auto* cast = std::get_if<op::Cast>(&step.op)) held = cast->to_dtype;
  }
}

}  // namespace

void set_failure(Result& result, const Case& item, Status status, std::string_view cause) {
  result.status = status;
  result.error = item.origin.empty() ? cause : fmt::format("{}: {}", item.origin, cause);
}

Result with_chip(const Case& item, const RunOptions& options,
                 const std::function<void(const Chip&, Result&)>& work) {
  Result result{.name = item.name,
                .notes = item.notes,
                .conditions = conditions_for(item, options),
                .count = item.count,
                .matmul_operand = item.matmul_operand,
                .line = item.from.line,
                .module = item.from.module};
  if (const Sequence* sequence = item.sequence()) result.entries = std::ssize(sequence->entries);
  if (!options.device.timing_only) result.verified = false;
  if (const BadCase* bad = item.bad()) {
    result.status = Status::error;
    result.error = bad->error;
    return result;
  }
  result.content = content_hash(item);
  try {
    const Chip chip = chip_for(item, options);
    result.chip = chip_label(chip);
    result.clock_mhz = chip.clock_mhz;
    std::erase_if(result.conditions.rtl_cores,
                  [&](std::int64_t core) { return core >= chip.vector_cores; });
    work(chip, result);
  } catch (const Error& error) {
    set_failure(result, item, is_device_fault(error.code()) ? Status::fault : Status::error,
                error.what());
    result.host_failed = error.code() == ErrorCode::bad_alloc;
  } catch (const std::bad_alloc&) {
    set_failure(result, item, Status::error, "the host ran out of memory; try --timing-only");
    result.host_failed = true;
  } catch (const std::exception& error) {
    set_failure(result, item, Status::error, error.what());
  }
  return result;
}

PlannedCase plan_entries(const Case& item, Sequence sequence, const Chip& chip, Result& result,
                         const Plan* forced) {
  const bool copies = !std::ranges::all_of(sequence.entries, names_its_step);
  const Planner planner = copies && !forced ? planner_for(result.conditions) : Planner();
  std::map<std::string, Plan> known;
  const auto plan_entry = [&](const SequenceEntry& entry) -> Plan {
    if (forced != nullptr) return *forced;
    if (entry.step) return {.steps = {*entry.step}, .rule = "the case names its operator"};
    const CopyRequest request = item.request() != nullptr ? *item.request() : request_of(entry);
    const auto [found, is_new] = known.try_emplace(request_key(request));
    if (is_new) found->second = make_plan(planner, request, chip);
    return found->second;
  };
  PlannedCase planned{std::move(sequence)};
  for (const SequenceEntry& entry : planned.sequence.entries) {
    try {
      result.plan.rule = planned.plans.emplace_back(plan_entry(entry)).rule;
    } catch (const Error& error) {
      fail(error.code(), "{}{}", message_start(entry), error.what());
    }
    planned.first_steps.push_back(result.plan.steps.size());
    add_steps(result, entry, planned.plans.back());
  }
  // The case's file is then the reference.
  if (!item.expect_path.empty() && role_of(planned.sequence.entries.back()) == Role::timed_op) {
    result.origins.back().role = Role::op;
  }
  if (planned.plans.size() == 1) {
    result.plan.base = planned.plans.front().base;
  } else {
    const auto operators = std::ranges::count_if(planned.sequence.entries, names_its_step);
    const std::int64_t copied = std::ssize(planned.plans) - operators;
    result.plan.rule = fmt::format("{} and {} {}", counted(operators, "operator"), copied,
                                   copied == 1 ? "copy" : "copies");
  }
  if (item.storage_defaulted && forced == nullptr) {
    note_defaulted_storage(planner, *item.request(), chip, result);
  }
  return planned;
}

std::string plan_summary(const Plan& plan) {
  if (plan.steps.size() > most_listed_steps) return counted(std::ssize(plan.steps), "step");
  std::string summary;
  for (const Step& step : plan.steps) {
    summary += fmt::format("{}{}", summary.empty() ? "" : " + ", op_name(step.op));
  }
  return summary.empty() ? "none" : summary;
}

Result plan_case(const Case& item, const RunOptions& options) {
  Result result = with_chip(item, options, [&](const Chip& chip, Result& planned) {
    plan_entries(item, lowered(item, chip), chip, planned);
  });
  result.verified.reset();
  return result;
}

}  // namespace npusim
