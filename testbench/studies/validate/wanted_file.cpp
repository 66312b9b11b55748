#include "testbench/studies/validate/wanted_file.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "testbench/studies/saved/csv_table.hpp"
#include "testbench/workload/object_keys.hpp"
#include "testbench/workload/torch_trace.hpp"

namespace npusim {
namespace {

struct OtherTable {
  std::string_view file, holds;
  std::string_view column, further_column;  // which together tell it from the others
};

constexpr auto other_tables = std::to_array<OtherTable>({
    {"op_statistic.csv", "totals by operator", "Total Time(us)", "Core Type"},
    {"communication_statistic.csv", "totals of communication", "Total Time(us)", "OP Type"},
    {"operator_details.csv", "PyTorch's calls", "Host Self Duration(us)", "Name"},
    {"api_statistic.csv", "the host's calls", "API Name", "Level"},
    {"step_trace_time.csv", "totals by step", "Computing", "Free"},
    {"step_trace.csv", "totals by step", "Iteration ID", "FP Start(us)"},
    {"task_time.csv", "tasks without their shapes", "task_time(us)", "kernel_name"},
    {"operator_memory.csv", "allocations", "Allocation Time(us)", "Size(KB)"},
    {"memory_record.csv", "the use of memory", "Total Allocated(MB)", "Component"},
    {"l2_cache.csv", "hit rates", "Victim Rate", "Hit Rate"},
});

}  // namespace

std::string wanted_file_message(std::string_view text, std::string_view otherwise) {
  std::string found(otherwise);
  for (const OtherTable& other : other_tables) {
    const auto has = [&](std::string_view column) { return CsvTable::has_header(text, {column}); };
    if (!has(other.column) || !has(other.further_column)) continue;
    found = fmt::format("it is the profiler's {}, which holds {}", other.file, other.holds);
    break;
  }
  return found +
         ". Pass kernel_details.csv, from ASCEND_PROFILER_OUTPUT, or op_summary_*.csv, from "
         "mindstudio_profiler_output";
}

SalvagedText read_measured_file(const std::string& path) {
  const auto refuse = [&](std::string_view found) {
    fail("{}: {}", input_name(path), wanted_file_message("", found));
  };
  if (std::error_code absent; std::filesystem::is_directory(path, absent)) refuse("it is a folder");
  TextReader reader(path, max_trace_bytes);
  SalvagedText file;
  reader.fill(file.text, trace_bytes_ahead);
  if (FirstObject(file.text).is_trace()) refuse("it is a profiler's timeline");
  reader.limit_to(max_text_file_bytes);
  reader.append_rest(file.text);
  file.loss = reader.loss();
  return file;
}

}  // namespace npusim
