#include "testbench/studies/validate/validation.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/error.hpp"
#include "testbench/studies/validate/row_chips.hpp"

namespace npusim {
namespace {

// A strided read needs no more bytes than it delivers, and a broadcast no more than there are.
void measure_size(ValidatedRow& row) {
  if (const Step* step = row.item.step()) {
    row.elements = element_count(output_shape(step->op));
    std::int64_t read = 0;
    for (const Dims& shape : input_shapes(step->op)) read += element_count(shape);
    row.moved_bytes = std::min(read, row.elements) * element_bytes(step->dtype) +
                      row.elements * element_bytes(output_dtype(step->op, step->dtype));
    return;
  }
  if (row.item.sequence() != nullptr) return;
  const CopyRequest& request = *row.item.request();
  const TensorLayout& result = request.dst ? *request.dst : request.src;
  row.elements = element_count(result.view.shape);
  row.moved_bytes = byte_size(request.src.view.shape, request.src.dtype) +
                    byte_size(result.view.shape, result.dtype);
}

Parts simulated_counters(const Result& result) {
  Parts counters{{"core_us", 0}};
  for (const KernelResult& kernel : result.kernels) {
    const auto& cores = kernel.record.cores;
    counters["blocks"] += kernel.record.blocks & 0xffffU;
    for (const CoreCounters& core : cores) {
      counters["core_us"] +=
          result.to_us(static_cast<double>(core.active) / static_cast<double>(cores.size()));
    }
    for (const auto& [key, pipe] : {std::pair{"scalar_us", isa::Pipe::scalar},
                                    {"vector_us", isa::Pipe::vector},
                                    {"mte2_us", isa::Pipe::mte2},
                                    {"mte3_us", isa::Pipe::mte3}}) {
      counters[key] += result.to_us(kernel.mean_busy_cycles(pipe));
    }
  }
  return counters;
}

void take_results(ValidatedRow& row, const Result& cold, const Result& warm) {
  row.simulated = {cold.device_us, warm.device_us};
  row.conditions.l2 = row.trial(row.simulated).nearer();
  row.counters = simulated_counters(row.conditions.l2 == L2State::warm ? warm : cold);
  std::vector<std::string> notes = cold.notes;
  if (std::string other = unit_mismatch(row.item.measured.unit == "ai_cpu", cold); !other.empty()) {
    notes.push_back(std::move(other));
  }
  for (const std::string& note : notes) {
    if (std::ranges::count(row.notes, note) == 0) row.notes.push_back(note);
  }
  row.kernel.clear();
  row.evidence.reset();
  for (const KernelResult& kernel : cold.kernels) {
    row.kernel += (row.kernel.empty() ? "" : "+") + kernel.op;
    row.evidence = std::max(row.evidence, std::optional(kernel.evidence));
    row.evidence_by_kernel[kernel.op] = kernel.evidence;
  }
  measure_size(row);
}

// Fills in each row, then hands it to `done` with its first result that failed, if one did.
void simulate_rows(const std::vector<ValidatedRow*>& rows, const RunOptions& options,
                   BatchOptions batch,
                   const std::function<void(ValidatedRow&, const Result&)>& done) {
  const auto job_at = [&](std::size_t index) {
    const ValidatedRow& row = *rows[index / 2];
    return timing_job(row, options, row.chip, index % 2 == 0 ? L2State::cold : L2State::warm);
  };
  Result cold;
  batch.in_order = true;  // so that a row's two results follow each other
  run_batch(2 * rows.size(), job_at, batch, [&](std::size_t index, Result result) {
    if (index % 2 == 0) {
      cold = std::move(result);
      return;
    }
    if (cold.ok() && result.ok()) take_results(*rows[index / 2], cold, result);
    done(*rows[index / 2], cold.ok() ? result : cold);
  });
}

void skip(Validation& validation, const Case& item, const std::string& reason, Status status) {
  const std::string own_origin = item.origin + ": ";
  const std::size_t repeated = reason.starts_with(own_origin) ? own_origin.size() : 0;
  validation.skipped.push_back(
      {item.origin, item.name, reason.substr(repeated), status != Status::ok});
  validation.status.add(status);
}

std::vector<ValidatedRow> usable_rows(const std::vector<Case>& cases, const RunOptions& options,
                                      Validation& validation) {
  std::vector<ValidatedRow> rows;
  for (const Case& item : cases) {
    const auto us = item.measured.values.find("us");
    if (item.bad() != nullptr) {
      skip(validation, item, item.bad()->error, Status::error);
    } else if (us == item.measured.values.end()) {
      skip(validation, item, "it has no measured_us", Status::ok);
    } else if (!(us->second > 0)) {
      skip(validation, item, "measured_us is not positive", Status::error);
    } else {
      try {
        ValidatedRow row{.item = item, .measured_us = us->second};
        choose_chip(row, options);
        rows.push_back(std::move(row));
      } catch (const Error& error) {
        skip(validation, item, error.what(), Status::error);
      }
    }
  }
  return rows;
}

}  // namespace

std::string unit_mismatch(bool ran_on_ai_cpu, const Result& simulated) {
  const bool on_ai_cpu =
      std::ranges::count(simulated.kernels, Unit::ai_cpu, &KernelResult::unit) > 0;
  if (on_ai_cpu == ran_on_ai_cpu) return "";
  return on_ai_cpu ? "it ran on the cores, but is simulated on the AI CPU"
                   : "it ran on the AI CPU, but is simulated on the cores";
}

Job timing_job(const ValidatedRow& row, const RunOptions& options, const Chip& chip, L2State l2) {
  Job job{row.item, options};
  job.item.chip.clear();
  job.item.clock_mhz.reset();
  job.options.chip = chip;
  job.options.settings.clear();
  job.options.l2 = l2;
  job.options.device.timing_only = true;
  return job;
}

Validation validate(const Measurements& measurements, const RunOptions& options,
                    const BatchOptions& batch) {
  Validation validation{.name = measurements.workload.name,
                        .skipped = measurements.skipped,
                        .profiled = measurements.profiled};
  if (std::ranges::any_of(validation.skipped, &SkippedRow::failed)) {
    validation.status.add(Status::error);
  }
  std::vector<ValidatedRow> rows = usable_rows(measurements.workload.cases, options, validation);
  std::vector<ValidatedRow*> pointers;
  pointers.reserve(rows.size());
  for (ValidatedRow& row : rows) pointers.push_back(&row);
  simulate_rows(pointers, options, batch, [&](ValidatedRow& row, const Result& result) {
    if (!result.ok()) {
      // A launch that a real chip ran is not at fault if the model refuses it.
      const bool refused =
          validation.profiled && result.status == Status::error && !result.host_failed;
      skip(validation, row.item, result.error, refused ? Status::ok : result.status);
    } else if (result.kernels.empty()) {
      skip(validation, row.item, "its plan launches no kernel", Status::ok);
    } else {
      validation.rows.push_back(row);
    }
  });
  return validation;
}

void resimulate(const std::vector<ValidatedRow*>& rows, const RunOptions& options,
                const BatchOptions& batch) {
  simulate_rows(rows, options, batch, [](const ValidatedRow& row, const Result& result) {
    if (!result.ok()) fail("{} failed: {}", row.item.name, result.error);
  });
}

std::vector<Fold> make_folds(const std::vector<ValidatedRow*>& rows) {
  constexpr std::size_t most_folds = 5;
  std::map<std::pair<std::string, std::int64_t>, std::size_t> fold_of;
  for (const ValidatedRow* row : rows) fold_of[{row->kernel, row->elements}] = 0;
  if (fold_of.size() < 2) return {};
  std::size_t dealt = 0;
  for (auto& [group, fold] : fold_of) fold = dealt++ % most_folds;

  std::vector<Fold> folds(std::min(dealt, most_folds));
  for (ValidatedRow* row : rows) {
    const std::size_t own = fold_of[{row->kernel, row->elements}];
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
      (fold == own ? folds[fold].held_out : folds[fold].training).push_back(row);
    }
  }
  return folds;
}

std::map<std::string, std::vector<ValidatedRow*>> by_group(std::vector<ValidatedRow>& rows) {
  std::map<std::string, std::vector<ValidatedRow*>> groups;
  for (ValidatedRow& row : rows) groups[row.group()].push_back(&row);
  return groups;
}

}  // namespace npusim
