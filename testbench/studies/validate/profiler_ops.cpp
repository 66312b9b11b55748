#include "testbench/studies/validate/profiler_ops.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace {

// The profiler quotes lists a second time.
std::string_view unquoted(std::string_view text) {
  const auto first = text.find_first_not_of("\" ");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of("\" ") - first + 1);
}

std::vector<std::string_view> list_items(std::string_view list, char separator) {
  std::vector<std::string_view> items;
  for (std::size_t at = 0; at <= list.size();) {
    const std::size_t end = std::min(list.find(separator, at), list.size());
    items.push_back(trim(list.substr(at, end - at)));
    at = end + 1;
  }
  return items;
}

// As in 2,048 or 84.128 or 8.4E+04.
bool was_taken_for_number(std::string_view cell) {
  const auto is_group = [](std::string_view item) { return item.size() > 1 && item[0] == '0'; };
  return cell.find_first_not_of("0123456789,.E+") == std::string_view::npos &&
         (cell.find_first_of(".E") != std::string_view::npos ||
          std::ranges::any_of(list_items(cell, ','), is_group));
}

Dims parse_shape(std::string_view text) {
  Dims shape;
  for (const std::string_view extent : list_items(text, ',')) {
    shape.push_back(parse_number<std::int64_t>(extent).value_or(-1));
    if (shape.back() < 0) fail("'{}' is not a shape", text);
    if (shape.size() > max_rank) fail("a shape has more than {} axes", max_rank);
  }
  byte_size(shape, DType::complex128);  // so that no later size overflows
  return shape;
}

std::vector<ProfiledTensor> listed_tensors(std::string_view shapes, std::string_view types,
                                           std::string_view formats) {
  const auto is_blank = [](std::string_view cell) {
    return cell.empty() || to_lower(cell) == "n/a";
  };
  shapes = unquoted(shapes);
  types = unquoted(types);
  // An empty shape is a scalar's, if it has a type.
  if (is_blank(shapes) && (!shapes.empty() || is_blank(types))) return {};
  const std::vector<std::string_view> each_type = list_items(types, ';');
  const std::vector<std::string_view> each_format = list_items(unquoted(formats), ';');
  std::vector<ProfiledTensor> tensors;
  for (const std::string_view shape : list_items(shapes, ';')) {
    const std::size_t port = tensors.size();
    ProfiledTensor& tensor = tensors.emplace_back();
    tensor.shapeless = shape.empty();
    if (!shape.empty()) tensor.shape = parse_shape(shape);
    if (port < each_type.size()) tensor.dtype_text = each_type[port];
    if (port < each_format.size()) tensor.format_text = each_format[port];
  }
  return tensors;
}

std::vector<std::string> names_in_profiles(const Operator& declared) {
  std::vector<std::string> names = declared.profiler_names;
  names.push_back(declared.name);
  for (const Kernel& kernel : declared.kernels) names.push_back(kernel.name);
  return names;
}

// The vendor numbers an operator's versions, and adds a D where its parameters are compiled in.
bool is_version_of(std::string_view lower_type, const std::string& name) {
  static const std::regex own_suffix("V[0-9]+D?$|([a-z])D$");
  static const std::regex any_suffix("d?(v[0-9]{1,2})?d?");
  constexpr std::size_t longest_suffix = 5;
  const std::string stem = to_lower(std::regex_replace(name, own_suffix, "$1"));
  return lower_type.starts_with(stem) && lower_type.size() <= stem.size() + longest_suffix &&
         std::regex_match(std::string(lower_type.substr(stem.size())), any_suffix);
}

const Operator& profiled_operator(std::string_view type, ProfiledLaunch& launch) {
  const std::string lower = to_lower(type);
  const std::vector<const Operator*> all = all_operators();
  for (const Operator* declared : all) {
    if (std::ranges::count(names_in_profiles(*declared), lower, to_lower) > 0) return *declared;
  }
  for (const Operator* declared : all) {
    const auto is_base = [&](const std::string& name) { return is_version_of(lower, name); };
    if (std::ranges::none_of(names_in_profiles(*declared), is_base)) continue;
    launch.assume(fmt::format("{} is simulated as {}", type, declared->name));
    return *declared;
  }
  fail("not a kernel that npusim simulates");
}

[[noreturn]] void refuse_unrecorded(const Operator& declared) {
  std::vector<std::string_view> keys;
  for (const OpParameter& parameter : declared.parameters) {
    if (parameter.traits.refusal.empty()) keys.push_back(parameter.key);
  }
  if (keys.empty()) fail("npusim cannot rebuild it from a profile");
  fail("its parameters ({}) do not follow from a profile", fmt::join(keys, ", "));
}

Step rebuild_step(const Operator& declared, ProfiledLaunch& launch) {
  Step step{declared.from_profile(launch)};
  const auto* named = std::get_if<op::Named>(&step.op);
  const bool typed = named != nullptr && !named->dtypes.empty();
  step.dtype = typed ? named->dtypes.front() : launch.input().dtype();
  validate_op(step.op, step.dtype);
  const bool stated = named != nullptr && named->result;
  const std::int64_t elements = element_count(output_shape(step.op));
  if (elements != element_count(stated ? named->result->shape : launch.output().shape)) {
    fail("the output's shape does not follow from the input's");
  }
  std::int64_t recorded = 0;
  for (const ProfiledTensor& output : launch.outputs) {
    if (!output.shapeless) recorded = checked_add(recorded, element_count(output.shape), "outputs");
  }
  if (launch.outputs.size() > 1 && recorded > elements) {
    launch.assume("only its main output is written");
  }
  return step;
}

}  // namespace

ProfiledWork rebuild_work(const ProfiledKernel& kernel) {
  ProfiledWork work{.type = std::string(kernel.type)};
  ProfiledLaunch& launch = work.operands;
  try {
    for (const std::string_view cell : {kernel.input_shapes, kernel.output_shapes}) {
      work.spoiled = was_taken_for_number(cell);
      if (!work.spoiled) continue;
      fail("a spreadsheet took the shape '{}' for a number; use the file as the profiler wrote it",
           cell);
    }
    launch.inputs = listed_tensors(kernel.input_shapes, kernel.input_types, kernel.input_formats);
    launch.outputs =
        listed_tensors(kernel.output_shapes, kernel.output_types, kernel.output_formats);
    work.lacks_shapes = launch.inputs.empty() && launch.outputs.empty();
    const Operator& declared = profiled_operator(kernel.type, launch);
    if (!declared.from_profile) refuse_unrecorded(declared);
    if (work.lacks_shapes) fail("no shapes were recorded; profile at level 1 or above");
    work.step = rebuild_step(declared, launch);
  } catch (const Error& error) {
    work.problem = error.what();
  }
  return work;
}

}  // namespace npusim
