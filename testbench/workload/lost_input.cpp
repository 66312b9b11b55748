#include "testbench/workload/lost_input.hpp"

#include "base/error.hpp"

namespace npusim {

void add_lost_input(Workload& workload, const std::string& origin, std::string_view cause) {
  workload.cases.push_back(
      {.name = fmt::format("case#{}", workload.cases.size()),
       .origin = origin,
       .job = BadCase{.error = fmt::format("{}: {}", origin, cause), .nameless = true}});
}

Workload parse_salvaged_workload(const SalvagedText& file, const std::string& name,
                                 const std::string& folder) {
  if (file.loss.empty()) return parse_workload(file.text, name, folder);
  Workload workload{.name = decode_text(name)};
  std::string cause = file.loss;
  try {
    workload = parse_workload(file.text, name, folder);
  } catch (const Error& error) {
    cause += fmt::format("; without what is lost, {}", error.what());
  }
  add_lost_input(workload, workload.name, cause);
  return workload;
}

}  // namespace npusim
