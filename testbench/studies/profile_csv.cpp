#include "testbench/studies/profile_csv.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <vector>

#include "base/escape.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace {

using isa::Pipe;
using Cells = std::vector<std::string>;

constexpr std::string_view profile_header =
    "Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),"
    "Duration(us),Wait Time(us),Block Num,Mix Block Num,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID,"
    "aicore_time(us),aic_total_cycles,aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),"
    "aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,"
    "aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,"
    "aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,cube_utilization(%)\n";
constexpr const char* no_model = "4294967295";
constexpr const char* not_available = "N/A";

struct ListedTensor {
  Dims shape;
  DType dtype = DType::int64;
  Format format = Format::nd;
};
using ListedTensors = std::vector<ListedTensor>;

std::string three_places(double value) { return fmt::format("{:.3f}", value); }

std::string profiler_dtype(DType dtype) {
  if (dtype == DType::float32) return "FLOAT";
  if (dtype == DType::float64) return "DOUBLE";
  if (dtype == DType::bfloat16) return "DT_BF16";
  std::string name(dtype_name(dtype));
  std::ranges::transform(name, name.begin(), [](char c) { return std::toupper(c); });
  return name;
}

void append_tensors(Cells& cells, const ListedTensors& tensors) {
  Cells shapes, dtypes, formats;
  for (const ListedTensor& tensor : tensors) {
    shapes.push_back(fmt::format("{}", fmt::join(tensor.shape, ",")));
    dtypes.push_back(profiler_dtype(tensor.dtype));
    formats.emplace_back(format_name(tensor.format));
  }
  cells.insert(cells.end(), {fmt::format("\"{}\"", fmt::join(shapes, ";")),
                             fmt::format("{}", fmt::join(dtypes, ";")),
                             fmt::format("{}", fmt::join(formats, ";"))});
}

void append_operands(Cells& cells, const KernelResult& kernel, const Step& step) {
  // The clean kernel before a step does not work on that step's operands.
  if (kernel.op != kernel_name(step.op) && kernel.role != Role::stand_in) {
    constexpr std::size_t operand_columns = 6;
    cells.insert(cells.end(), operand_columns, not_available);
    return;
  }
  const OpShapes shapes = shapes_of(step.op);
  ListedTensors inputs;
  for (const Dims& shape : shapes.inputs) {
    inputs.push_back({shape, input_dtype(step.op, step.dtype, inputs.size()), shapes.input_format});
  }
  for (const OpParameter& parameter : operator_of(step.op).parameters) {
    if (!parameter.traits.profiled_as_input) continue;
    const op::Value value = parameter.get(step.op);
    const auto* list = std::get_if<Dims>(&value);
    inputs.push_back({Dims{list != nullptr ? std::ssize(*list) : 1}});
  }
  append_tensors(cells, inputs);
  append_tensors(cells, {{shapes.result, output_dtype(step.op, step.dtype), shapes.result_format}});
}

// Misses over accesses: each line that was fetched missed once, and each scalar operation hit.
double icache_miss_rate(const CoreTotals& totals, const Chip& chip) {
  constexpr std::int64_t line_bytes = 128;
  const std::int64_t misses = ceil_div(totals.fetched_code_bytes, line_bytes);
  const std::int64_t hits = totals.busy[isa::index_of(Pipe::scalar)] / chip.scalar_issue_cycles;
  if (misses == 0) return 0;
  // Only warm code may read as 0, however long the kernel runs.
  return std::max(static_cast<double>(misses) / static_cast<double>(misses + hits), 0.001);
}

// As the vendor's profiler: a time is the mean of a block, times the waves of blocks that the
// chip's `cores` need. Ratios are shares of the active time.
void append_pipes(Cells& cells, const CoreTotals& totals, const Chip& chip, std::int64_t cores,
                  std::initializer_list<Pipe> pipes) {
  const auto mean_us = [&](Cycles cycles) {
    if (totals.blocks == 0) return three_places(0);
    const std::int64_t waves = ceil_div(totals.blocks, cores);
    return three_places(chip.to_us(cycles) / totals.blocks * waves);
  };
  cells.insert(cells.end(), {mean_us(totals.active), std::to_string(totals.active)});
  for (const Pipe pipe : pipes) {
    const Cycles busy = totals.busy[isa::index_of(pipe)];
    const double ratio = static_cast<double>(busy) / std::max<Cycles>(totals.active, 1);
    cells.insert(cells.end(), {mean_us(busy), three_places(ratio)});
  }
  cells.push_back(three_places(icache_miss_rate(totals, chip)));
}

const char* accelerator_core(Unit unit) {
  switch (unit) {
    case Unit::vector: return "AI_VECTOR_CORE";
    case Unit::cube: return "AI_CORE";
    case Unit::mixed: return "MIX_AIC";
    case Unit::ai_cpu: return "AI_CPU";
    case Unit::dma: break;
  }
  return "DMA";
}

}  // namespace

ProfileCsv::ProfileCsv(const std::string& path) : file_(path) { file_.write(profile_header); }

void ProfileCsv::add(const Result& result, const Chip& chip) {
  for (const KernelResult& kernel : result.kernels) {
    const TaskRecord& record = kernel.record;
    const CoreTotals& cube = kernel.cube_cores;
    const CoreTotals& vector = kernel.vector_cores;
    const bool on_cube = cube.cores > 0;
    const double start_us = case_start_us_ + chip.to_us(record.start);
    Cells cells{"0",
                no_model,
                std::to_string(tasks_),
                std::to_string(record.stream),
                result.name + "_" + kernel.op,
                kernel.op,
                result.conditions.mode == LaunchMode::graph ? "static" : "dynamic",
                accelerator_core(kernel.unit),
                three_places(start_us),
                three_places(kernel.us),
                three_places(tasks_ == 0 ? 0 : std::max(start_us - last_end_us_, 0.0)),
                std::to_string(on_cube ? cube.blocks : vector.blocks),
                std::to_string(on_cube ? vector.blocks : 0),
                "NO"};
    append_operands(cells, kernel, result.plan.steps.at(kernel.step));
    cells.emplace_back(not_available);
    append_pipes(cells, cube, chip, chip.cube_cores,
                 {Pipe::cube, Pipe::scalar, Pipe::mte1, Pipe::mte2, Pipe::fix});
    append_pipes(cells, vector, chip, chip.vector_cores,
                 {Pipe::vector, Pipe::scalar, Pipe::mte2, Pipe::mte3});
    cells.push_back(
        three_places(on_cube ? 100.0 * cube.active / (chip.cube_cores * record.duration()) : 0));
    file_.write(csv_row(cells));
    last_end_us_ = std::max(last_end_us_, start_us + kernel.us);
    ++tasks_;
  }
  case_start_us_ = std::floor(std::max(case_start_us_ + result.total_us, last_end_us_)) + 1;
}

}  // namespace npusim
