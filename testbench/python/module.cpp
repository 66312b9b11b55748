// npusim._native: the bindings. Rows cross as JSON Lines, and jobs for a cluster as bytes.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/output_file.hpp"
#include "base/progress_bar.hpp"
#include "base/text_file.hpp"
#include "base/version.hpp"
#include "testbench/python/capture.hpp"
#include "testbench/run/batch.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/search.hpp"
#include "testbench/studies/calls.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/sweep/identity.hpp"

namespace py = pybind11;

namespace npusim::python {
namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Interruption& interruption) {
    std::rethrow_exception(interruption.cause);  // for pybind11's own translator
  } catch (const Error& error) {
    const char* kind = is_device_fault(error.code())         ? "SimulationError"
                       : error.code() == ErrorCode::internal ? "Error"
                                                             : "InputError";
    PyErr_SetString(py::module_::import("npusim._errors").attr(kind).ptr(),
                    printable(error.what()).c_str());
  }
}

// Python's standard error, if someone looks at it: in a terminal or in a notebook.
void write_for_the_eye(const std::string& text) {
  const py::gil_scoped_acquire lock;
  const py::error_scope pending;
  try {
    const py::module_ sys = py::module_::import("sys");
    const py::object stream = sys.attr("stderr");
    const bool notebook = py::str(py::type::of(stream).attr("__module__"))
                              .cast<std::string>()
                              .starts_with("ipykernel");
    if (!notebook && !stream.attr("isatty")().cast<bool>()) return;
    stream.attr("write")(text);
    stream.attr("flush")();
  } catch (const py::error_already_set& error) {
    // A stream that is closed, or is none, shows no bar. Ctrl-C is left for the next poll.
    if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
  }
}

Watcher python_watcher() {
  Watcher watcher = progress_bar(write_for_the_eye);
  watcher.poll = [] {
    const py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  return watcher;
}

struct PythonWatch : Watch {
  PythonWatch() : Watch(python_watcher()) {}
};

struct Arguments {
  std::map<std::string, Words> given;  // by option, such as "--timing-only"
  Words worker_command;
};

// Cases run in workers. Then threads run side by side, and a crash or a lack of memory cannot take
// the interpreter with it.
Request request_for(CommandSet command, Arguments arguments) {
  reserve_standard_descriptors();
  Request request{.host = {.worker_command = arguments.worker_command, .isolate = true}};
  read_options(request, command,
               [&](const Option& option) { return arguments.given[option.name]; });
  return request;
}

// These give rows as JSON Lines, and run without Python's lock.
std::string plan(const Workload& workload, const Arguments& arguments) {
  std::string rows;
  plan_workload(
      workload, request_for(command::run, arguments),
      [&](const Case&, const Result& result) { rows += json_line(plan_to_json(result)); });
  return rows;
}

std::string run(const Workload& workload, const Arguments& arguments) {
  std::string rows;
  const auto add = [&](const Case&, const Result& row) { rows += json_line(result_to_json(row)); };
  run_workload(workload, request_for(command::run, arguments), add, [] {});
  return rows;
}

std::string compare(const Workload& workload, const Arguments& arguments) {
  std::string rows;
  compare_workload(workload, request_for(command::compare, arguments),
                   [&](const Comparison& comparison) { rows = comparison_json_lines(comparison); });
  return rows;
}

// Of two results of `run`.
std::string diff(const std::string& before, const std::string& after, const Arguments& arguments) {
  std::optional<OutputFile> page = open_if_named(request_for(command::diff, arguments).html);
  const DiffReport report =
      diff_report(parse_saved_results(before, "before"), parse_saved_results(after, "after"), 0);
  if (page) page->commit(report.html);
  return report.line_rows;
}

// Stands in for run_batch, with a Python function that gets the jobs run somewhere else.
BatchFunction run_through(py::handle distribute) {
  return [distribute](std::size_t count, const JobSource& job_at, const BatchOptions&,
                      const ResultSink& take) {
    const py::gil_scoped_acquire lock;
    Progress progress(count);
    const auto encoded_job = [&](std::size_t index) { return py::bytes(encode(job_at(index))); };
    const auto take_encoded = [&](std::size_t index, const std::string& result) {
      take(index, decode_result(result));
      progress.advance();
    };
    distribute(count, py::cpp_function(encoded_job), py::cpp_function(take_encoded));
  };
}

// A sweep's summary, and its gains.
using Findings = std::pair<std::string, std::string>;

Findings report(const Arguments& arguments) {
  const Request request = request_for(command::report, arguments);
  Findings findings;
  report_file(request, [&](const SavedReport& saved) {
    findings.first = saved.text;
    if (saved.sweep)
      findings.second = sweep_gain_rows(*saved.sweep, request.summary_options(), false);
  });
  return findings;
}

std::pair<std::string, Findings> sweep(const std::vector<Workload>& workloads,
                                       const Arguments& arguments,
                                       const std::vector<std::pair<std::string, Words>>& vary,
                                       py::handle distribute) {
  Request request = request_for(command::sweep, arguments);
  for (const auto& [key, values] : vary) request.vary.push_back({key, values});
  if (!distribute.is_none()) request.run_jobs = run_through(distribute);
  Findings findings;
  sweep_workloads(workloads, request, [&](const SavedSweep& saved, std::size_t) {
    const SummaryOptions options = request.summary_options();
    findings = {sweep_text(saved, options), sweep_gain_rows(saved, options, false)};
  });
  std::string rows;
  const auto add = [&](const SavedRecord& record) {
    nlohmann::ordered_json row;
    if (record.json_text.empty()) {
      for (const std::string& key : record.layout.keys) row[key] = record.fields.at(key);
    } else {
      row = nlohmann::ordered_json::parse(record.json_text);
    }
    rows += json_line(row);
  };
  read_saved_file(read_text_file(request.out, max_saved_file_bytes), request.out, add);
  return {rows, findings};
}

std::vector<py::bytes> run_encoded_jobs(const Words& jobs, const Words& worker_command,
                                        const py::function& poll) {
  const Watch watch({.poll = [&] {
    const py::gil_scoped_acquire lock;
    poll();
  }});
  Words results(jobs.size());
  {
    const py::gil_scoped_release unlock;
    run_batch(
        jobs.size(), [&](std::size_t index) { return decode_job(jobs[index]); },
        {.worker_command = worker_command, .isolate = true},
        [&](std::size_t index, const Result& result) { results[index] = encode(result); });
  }
  return {results.begin(), results.end()};
}

void bind(py::module_& module) {
  py::register_exception_translator(translate);
  register_search_planners();
  module.attr("__version__") = version();
  py::dict conditions;
  const auto add = [&]<class T>(const Condition& condition, const T&) {
    conditions[py::cast(condition.key)] = std::is_same_v<T, bool>       ? "flag"
                                          : std::is_same_v<T, CoreList> ? "cores"
                                                                        : "word";
  };
  for_each_condition(add, Conditions());
  module.attr("conditions") = conditions;

  py::class_<Arguments>(module, "Arguments").def(py::init<decltype(Arguments::given), Words>());
  py::class_<Workload>(module, "Workload").def_readonly("warnings", &Workload::warnings);
  bind_capture(module);

  const py::call_guard<py::gil_scoped_release, PythonWatch> unlocked;
  module.def("builtin_workloads", builtin_workload_names, "The names of the built-in workloads.");
  module.def("load_workload", load_workload, unlocked);
  module.def("parse_workload", parse_workload, unlocked);
  module.def("build_hash", build_hash, unlocked);
  module.def("printable", printable);
  module.def("write_file", write_file);
  module.def("plan", plan, unlocked);
  module.def("run", run, unlocked);
  module.def("compare", compare, unlocked);
  module.def("diff", diff, unlocked);
  module.def("sweep", sweep, unlocked);
  module.def("report", report, unlocked);
  module.def("run_jobs", run_encoded_jobs);
}

}  // namespace
}  // namespace npusim::python

PYBIND11_MODULE(_native, module) { npusim::python::bind(module); }
