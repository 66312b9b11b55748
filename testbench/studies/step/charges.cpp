#include "testbench/studies/step/charges.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

namespace npusim {
namespace {

std::string folded(std::string_view module) {
  std::string pattern;
  for (std::size_t start = 0; start < module.size();) {
    const std::string_view part = module.substr(start, module.find('.', start) - start);
    const bool is_number =
        !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
    pattern.append(start == 0 ? "" : ".").append(is_number ? "*" : part);
    start += part.size() + 1;
  }
  return pattern;
}

std::string first_few(const std::vector<std::string>& names, std::size_t most) {
  const std::span shown(names.data(), std::min(names.size(), most));
  const std::string rest = names.size() > most ? fmt::format(" +{}", names.size() - most) : "";
  return fmt::format("{}{}", fmt::join(shown, ", "), rest);
}

// A number stays where no other module differs from this one by it.
std::map<std::string, std::string> folded_modules(const Side& side) {
  std::map<std::string, std::set<std::string>> by_pattern;
  for (const ResultRow* row : side.rows) {
    for (const KernelRow& kernel : row->kernels) {
      by_pattern[folded(kernel.from.module)].insert(kernel.from.module);
    }
  }
  std::map<std::string, std::string> names;
  for (const auto& [pattern, modules] : by_pattern) {
    for (const std::string& module : modules) names[module] = modules.size() > 1 ? pattern : module;
  }
  return names;
}

template <class Value>
std::vector<std::string> largest_first(const std::map<std::string, Value>& costs,
                                       CostKind measure) {
  std::vector<std::string> names;
  for (const auto& [name, cost] : costs) {
    if (cost.*measure > 0) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater{},
                           [&](const std::string& name) { return costs.at(name).*measure; });
  return names;
}

}  // namespace

bool Side::has_steps() const { return std::ranges::any_of(rows, &ResultRow::is_step); }

bool Side::has_provenance() const {
  return std::ranges::any_of(rows, [](const ResultRow* row) {
    return std::ranges::any_of(row->kernels, [](const KernelRow& kernel) {
      return kernel.us > 0 && kernel.from != Provenance();
    });
  });
}

Side counted_side(std::string label, const std::vector<ResultRow>& rows, bool matmul_operands) {
  Side side{std::move(label)};
  for (const ResultRow& row : rows) {
    if (row.ok() && (matmul_operands || !row.matmul_operand)) side.rows.push_back(&row);
  }
  return side;
}

void Costs::add(const KernelRow& kernel, double count) {
  device_us += count * kernel.us;
  launches += count;
  if (kernel.op.starts_with("Concat")) concat_us += count * kernel.us;
  if (kernel.role == Role::stand_in) stand_in_us += count * kernel.us;
  if (kernel.role != Role::copy) return;
  copy_us += count * kernel.us;
  copy_launches += count;
}

std::vector<std::string> Charge::modules() const {
  std::vector<std::string> names;
  for (const auto& [name, costs] : by_module) names.push_back(name);
  return names;
}

Charges charges_of(const Side& side, ChargeBy by) {
  const std::map<std::string, std::string> modules = folded_modules(side);
  Charges charges;
  for (const ResultRow* row : side.rows) {
    for (const KernelRow& kernel : row->kernels) {
      const std::string& module = modules.at(kernel.from.module);
      const std::string op = kernel.role == Role::stand_in ? kernel.op + " (stand-in)" : kernel.op;
      Charge& charge = charges[by == ChargeBy::line     ? kernel.from.line
                               : by == ChargeBy::module ? module
                                                        : op];
      const auto count = static_cast<double>(row->count);
      charge.add(kernel, count);
      const bool copies = kernel.role == Role::copy;
      (copies ? charge.launches_by_copy_kernel : charge.launches_by_kernel)[kernel.op] += count;
      if (!module.empty()) charge.by_module[module].add(kernel, count);
    }
  }
  return charges;
}

Costs total_costs(const Side& side) {
  Costs total;
  for (const ResultRow* row : side.rows) {
    for (const KernelRow& kernel : row->kernels) total.add(kernel, static_cast<double>(row->count));
  }
  return total;
}

std::vector<std::string> costliest(const Charges& charges, CostKind measure) {
  return largest_first(charges, measure);
}

std::string short_line(const std::string& line) {
  return line.substr(line.find_last_of("/\\") + 1);
}

std::string kernel_names(const std::map<std::string, double>& launches) {
  std::vector<std::string> names;
  for (const auto& [name, count] : launches) names.push_back(name);
  std::ranges::stable_sort(names, std::greater{},
                           [&](const std::string& name) { return launches.at(name); });
  return first_few(names, 3);
}

std::vector<std::string> costliest_modules(const Charge& charge, CostKind measure) {
  return largest_first(charge.by_module, measure);
}

std::string module_names(const Charge& charge, CostKind measure) {
  return first_few(costliest_modules(charge, measure), 1);
}

}  // namespace npusim
