// Workloads: lists of cases from files, built-in models and view expressions.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>
#include "base/text_file.hpp"
#include "testbench/workload/case.hpp"
#include "testbench/workload/case_files.hpp"

namespace npusim {

struct Workload {
  std::string name;
  std::vector<Case> cases;            // in input order, bad ones included; never empty
  std::vector<std::string> warnings;  // what the reader assumed; the caller shows them
  std::string path;                   // of the file that it came from, if it did
  std::shared_ptr<CaseFiles> files;   // keeps what its cases read from pipes
};

// `spec` is a file (JSON Lines, a JSON array or a torch.profiler trace, perhaps gzipped), "-" for
// standard input, the name of a built-in workload, or a view expression. Throws when there is
// nothing to read; a fault in one case only makes that case a BadCase.
Workload load_workload(const std::string& spec);

// Reads a workload file's text. Paths in its cases count from `folder`.
Workload parse_workload(std::string_view text, const std::string& name,
                        const std::string& folder = "");

// Keeps the cases whose name matches one of the globs, and input too broken to show a name; no
// globs keep all. Throws, with a suggestion, for a glob that matches nothing.
void select_cases(Workload& workload, const std::vector<std::string>& globs);

bool has_case(const Workload& workload, const std::string& glob);

// Sorted, such as "bert_base". The name "all" loads those of views as one workload.
std::vector<std::string> builtin_workload_names();

// The part of a file that could not be read becomes an error beside the cases that could.
void add_lost_input(Workload& workload, const std::string& origin, std::string_view cause);

// As parse_workload, with a last, bad case for what the file lost.
Workload parse_salvaged_workload(const SalvagedText& file, const std::string& name,
                                 const std::string& folder = "");

}  // namespace npusim
