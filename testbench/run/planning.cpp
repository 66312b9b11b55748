#include "testbench/run/planning.hpp"

#include <algorithm>
#include <new>

#include "base/error.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/run/runner.hpp"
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
                .matmul_operand = item.matmul_operand};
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

void choose_plan(const Case& item, const Chip& chip, Result& result) {
  if (const Step* step = item.step()) {
    result.plan = {.steps = {*step}, .rule = "the case names its operator"};
    return;
  }
  const Planner planner = planner_for(result.conditions);
  const CopyRequest& request = *item.request();
  result.plan = make_plan(planner, request, chip);
  if (item.storage_defaulted) note_defaulted_storage(planner, request, chip, result);
}

std::string plan_summary(const Plan& plan) {
  std::string summary;
  for (const Step& step : plan.steps) {
    summary += fmt::format("{}{}", summary.empty() ? "" : " + ", op_name(step.op));
  }
  return summary.empty() ? "none" : summary;
}

Result plan_case(const Case& item, const RunOptions& options) {
  Result result = with_chip(
      item, options, [&](const Chip& chip, Result& planned) { choose_plan(item, chip, planned); });
  result.verified.reset();
  return result;
}

}  // namespace npusim
