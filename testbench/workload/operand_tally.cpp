#include "testbench/workload/operand_tally.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"

namespace npusim {
namespace {

void append(Dims& key, const TensorLayout& layout) {
  const View& view = layout.view;
  key.insert(key.end(), {static_cast<std::int64_t>(layout.dtype), view.offset,
                         layout.storage_elements, std::ssize(view.shape)});
  key.insert(key.end(), view.shape.begin(), view.shape.end());
  key.insert(key.end(), view.strides.begin(), view.strides.end());
}

std::vector<std::string> module_path(const std::string& module) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(module, '.'))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::string without_indices(const std::string& module) {
  std::vector<std::string> parts = module_path(module);
  const auto is_index = [](const std::string& part) {
    return part.find_first_not_of("0123456789") == std::string::npos;
  };
  std::ranges::replace_if(parts, is_index, "*");
  return fmt::format("{}", fmt::join(parts, "."));
}

// The two differ at most in their indices.
std::string pattern_of_both(const std::string& module, const std::string& other) {
  std::vector<std::string> parts = module_path(module);
  std::ranges::transform(
      parts, module_path(other), parts.begin(),
      [](const std::string& a, const std::string& b) { return a == b ? a : "*"; });
  return fmt::format("{}", fmt::join(parts, "."));
}

}  // namespace

void OperandTally::add(const std::string& operator_name, Case item) {
  const CopyRequest request = *item.request();
  Dims layouts{item.matmul_operand ? 1 : 0};
  append(layouts, request.src);
  if (request.dst) append(layouts, *request.dst);
  std::map<Key, std::size_t>& seen = places_[operator_name];
  const auto [known, added] = seen.try_emplace(
      {std::move(layouts), item.from.line, without_indices(item.from.module)}, cases_.size());
  if (!added) {
    Case& first = cases_[known->second];
    ++first.count;
    first.from.module = pattern_of_both(first.from.module, item.from.module);
    return;
  }
  item.name = fmt::format("{}#{}", operator_name, seen.size());
  try {
    validate_request(request);
  } catch (const Error& error) {
    item.job = BadCase{item.origin + ": " + error.what()};
  }
  cases_.push_back(std::move(item));
}

}  // namespace npusim
