#include "host_rt/descriptor.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace npusim {
namespace {

bool has_unknown_rank(const Dims& shape) { return shape == Dims{unknown_rank}; }

std::string format_interval(const Interval& interval) {
  return fmt::format("{} to {}", interval.least,
                     interval.most ? std::to_string(*interval.most) : "any");
}

// The letters of a format's axes, outermost first; none if its name does not list them.
std::string_view axis_letters(Format format) {
  return format == Format::nd || is_private(format) ? "" : format_name(format);
}

void validate_intervals(std::string_view member, const std::vector<Interval>& intervals) {
  for (const Interval& interval : intervals) {
    if (!interval.contains(interval.least)) {
      fail("{} has the empty range {}", member, format_interval(interval));
    }
  }
}

void validate_shape(std::string_view member, const Dims& shape, const std::vector<Interval>& range,
                    DType dtype) {
  if (shape.size() > max_rank) {
    fail("{} has {} axes, and the limit is {}", member, shape.size(), max_rank);
  }
  const auto is_bad = [](std::int64_t extent) { return extent < unknown_extent; };
  if (!has_unknown_rank(shape) && std::ranges::any_of(shape, is_bad)) {
    fail("{} is {}, but an extent is at least 0, or -1 if unknown; [-2] is an unknown rank", member,
         format_dims(shape));
  }
  if (!is_unknown(shape)) byte_size(shape, dtype);
  if (range.empty()) return;
  if (has_unknown_rank(shape) || range.size() != shape.size()) {
    fail("{}_range needs one entry for each axis of {}", member, format_dims(shape));
  }
  validate_intervals(fmt::format("{}_range", member), range);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (range[axis].least < 0 || (shape[axis] >= 0 && !range[axis].contains(shape[axis]))) {
      fail("{}_range {} does not suit axis {} of {}", member, format_interval(range[axis]), axis,
           format_dims(shape));
    }
  }
}

void validate_present_axes(const Descriptor& descriptor) {
  const std::string_view letters = axis_letters(descriptor.origin_format);
  std::size_t next = 0;
  for (const char letter : descriptor.present_axes) {
    const std::size_t found = letters.find(letter, next);
    if (found == std::string_view::npos) {
      fail("present_axes '{}' must name axes of {}, in their order", descriptor.present_axes,
           format_name(descriptor.origin_format));
    }
    next = found + 1;
  }
}

void check_shape(std::string_view member, const Dims& declared, const std::vector<Interval>& range,
                 const Dims& actual) {
  if (has_unknown_rank(declared)) return;
  const auto matches = [](std::int64_t wanted, std::int64_t extent) {
    return wanted == unknown_extent || wanted == extent;
  };
  if (!std::ranges::equal(declared, actual, matches)) {
    fail("{} is {}, and must be {}", member, format_dims(actual), format_dims(declared));
  }
  for (std::size_t axis = 0; axis < std::min(range.size(), actual.size()); ++axis) {
    if (!range[axis].contains(actual[axis])) {
      fail("axis {} of {} {} lies outside its range, {}", axis, member, format_dims(actual),
           format_interval(range[axis]));
    }
  }
}

}  // namespace

bool is_unknown(const Dims& shape) {
  return has_unknown_rank(shape) || std::ranges::count(shape, unknown_extent) > 0;
}

void validate(const Descriptor& descriptor) {
  validate_shape("shape", descriptor.shape, descriptor.shape_range, descriptor.dtype);
  validate_shape("origin_shape", descriptor.origin(), descriptor.origin_shape_range,
                 descriptor.origin_dtype.value_or(descriptor.dtype));
  validate_intervals("value_range", descriptor.value_range);
  if (!descriptor.value_range.empty() && !is_unknown(descriptor.shape) &&
      std::ssize(descriptor.value_range) != element_count(descriptor.shape)) {
    fail("value_range needs one entry for each element of {}", format_dims(descriptor.shape));
  }
  validate_present_axes(descriptor);
  for (const std::int64_t port : descriptor.aliased_inputs) {
    if (port < 0) fail("aliased_inputs has the port {}, and ports count from 0", port);
  }
  for (const auto& [name, attribute] : descriptor.attributes) {
    const double* real = std::get_if<double>(&attribute);
    if (real != nullptr && !std::isfinite(*real)) fail("attribute '{}' is not finite", name);
  }
}

void check_against(const Descriptor& declared, const Descriptor& actual) {
  if (actual.dtype != declared.dtype) {
    fail("dtype is {}, and must be {}", dtype_name(actual.dtype), dtype_name(declared.dtype));
  }
  if (actual.format != declared.format) {
    fail("format is {}, and must be {}", format_name(actual.format), format_name(declared.format));
  }
  check_shape("shape", declared.shape, declared.shape_range, actual.shape);
  if (declared.origin_shape || !declared.origin_shape_range.empty()) {
    check_shape("origin_shape", declared.origin(), declared.origin_shape_range, actual.origin());
  }
}

Dims lifted_shape(const Descriptor& descriptor) {
  validate_present_axes(descriptor);
  const Dims& shape = descriptor.origin();
  const std::string_view letters = axis_letters(descriptor.origin_format);
  if (shape.size() >= letters.size() || has_unknown_rank(shape)) return shape;
  const std::string_view present = descriptor.present_axes.empty()
                                       ? std::string_view("CHW").substr(0, shape.size())
                                       : descriptor.present_axes;
  if (present.size() != shape.size() || present.find_first_not_of(letters) != present.npos) {
    fail("present_axes must say which {} axes of {} the shape {} has", shape.size(), letters,
         format_dims(shape));
  }
  Dims lifted(letters.size(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    lifted[letters.find(present[axis])] = shape[axis];
  }
  return lifted;
}

std::string to_string(const Descriptor& descriptor) {
  std::string text = descriptor.name.empty() ? "" : descriptor.name + ": ";
  text += fmt::format("{}{} {}", dtype_name(descriptor.dtype), format_dims(descriptor.shape),
                      format_name(descriptor.format));
  if (descriptor.origin_dtype || descriptor.origin() != descriptor.shape ||
      descriptor.origin_format != descriptor.format) {
    text += fmt::format(", from {}{} {}",
                        descriptor.origin_dtype ? dtype_name(*descriptor.origin_dtype) : "",
                        format_dims(descriptor.origin()), format_name(descriptor.origin_format));
  }
  return text + (descriptor.placement == Placement::host ? ", on the host" : ", on the device");
}

}  // namespace npusim
