#include "testbench/studies/sweep/models.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"

namespace npusim {
namespace {

std::string model_prefix(const std::string& name) {
  const std::size_t slash = name.find('/');
  return slash == name.npos ? "" : name.substr(0, slash);
}

// Rows should not depend on where a file lies.
std::string short_name(const Workload& workload) {
  if (workload.path.empty()) return workload.name;
  std::filesystem::path name = std::filesystem::path(workload.name).filename();
  return (name.extension() == ".gz" ? name.stem() : name).stem();
}

// Unreadable cases have no name to go by, and count nowhere.
std::vector<std::string> models_of_cases(const Workload& workload) {
  std::vector<CaseName> names;
  for (const Case& item : workload.cases) {
    if (item.bad() == nullptr) names.push_back({item.name, item.sequence() != nullptr});
  }
  const std::vector<std::string> of_readable = models_within(names, short_name(workload));
  std::vector<std::string> models;
  auto next = of_readable.begin();
  for (const Case& item : workload.cases)
    models.push_back(item.bad() == nullptr ? *next++ : short_name(workload));
  return models;
}

}  // namespace

std::vector<std::string> models_within(const std::vector<CaseName>& cases,
                                       const std::string& whole) {
  const bool prefixed = std::ranges::all_of(cases, [](const CaseName& item) {
    return item.is_sequence || !model_prefix(item.name).empty();
  });
  std::vector<std::string> models;
  for (const auto& [name, is_sequence] : cases) {
    if (is_sequence) {
      models.push_back(cases.size() == 1 ? whole : name);
    } else {
      models.push_back(prefixed ? model_prefix(name) : whole);
    }
  }
  return models;
}

ModelledWorkload join_workloads(const std::vector<Workload>& parts,
                                const std::vector<std::string>& globs) {
  Workload all;
  std::vector<std::vector<std::string>> models;
  std::map<std::string, std::set<std::string>> workloads_by_model;
  for (const Workload& part : parts) {
    if (std::ranges::count(parts, part.name, &Workload::name) > 1) {
      fail("the workload {} is given twice", part.name);
    }
    all.name += (all.name.empty() ? "" : ", ") + part.name;
    all.cases.insert(all.cases.end(), part.cases.begin(), part.cases.end());
    for (const std::string& model : models.emplace_back(models_of_cases(part)))
      workloads_by_model[model].insert(part.name);
  }
  select_cases(all, globs);

  ModelledWorkload joined{std::move(all)};
  const std::vector<Case>& kept = joined.workload.cases;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (std::size_t item = 0; item < parts[i].cases.size(); ++item) {
      const std::size_t next = joined.models.size();
      if (next == kept.size() || kept[next].name != parts[i].cases[item].name) continue;
      std::string model = models[i][item];
      if (workloads_by_model[model].size() > 1) {
        model = model == short_name(parts[i]) ? parts[i].name : parts[i].name + ": " + model;
      }
      joined.models.push_back(model);
    }
  }
  return joined;
}

}  // namespace npusim
