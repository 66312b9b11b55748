// Describes a tensor: what its user means by it, and how its memory is laid out.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/dtype.hpp"
#include "base/format.hpp"
#include "base/shape.hpp"

namespace npusim {

inline constexpr std::int64_t unknown_extent = -1;
// The only extent of a shape whose number of axes is unknown too.
inline constexpr std::int64_t unknown_rank = -2;

bool is_unknown(const Dims& shape);

// Both ends belong to it.
struct Interval {
  std::int64_t least = 0;
  std::optional<std::int64_t> most;

  bool contains(std::int64_t value) const { return value >= least && (!most || value <= *most); }
  bool operator==(const Interval&) const = default;
};

enum class Placement : std::uint8_t { host, device };

using Attribute = std::variant<bool, std::int64_t, double, std::string, Dims>;

// Members without "origin" in their name tell of the storage.
struct Descriptor {
  std::string name;
  DType dtype = DType::float32;
  Dims shape;
  Format format = Format::nd;
  Placement placement = Placement::device;
  std::optional<DType> origin_dtype;  // unset: `dtype`
  std::optional<Dims> origin_shape;   // unset: `shape`
  Format origin_format = Format::nd;
  // Empty, or one for each axis.
  std::vector<Interval> shape_range;
  std::vector<Interval> origin_shape_range;
  // Empty, or one for each element of an integer tensor on the host.
  std::vector<Interval> value_range;
  // Which axes of `origin_format` a shape of lower rank has, such as "CH"; see lifted_shape.
  std::string present_axes;
  // For an output: the inputs whose memory it shares.
  std::vector<std::int64_t> aliased_inputs;
  std::map<std::string, Attribute> attributes;

  const Dims& origin() const { return origin_shape ? *origin_shape : shape; }
  bool is_dynamic() const { return is_unknown(shape) || is_unknown(origin()); }
  bool operator==(const Descriptor&) const = default;
};

// Throws, naming the member at fault.
void validate(const Descriptor& descriptor);

// Throws unless `actual` has the declared type and format, and shapes within the declared ranges.
void check_against(const Descriptor& declared, const Descriptor& actual);

// The origin shape at the rank of its format, with an extent of 1 for each axis that it lacks.
// Without `present_axes`, a shape of lower rank has the axes C, then H, then W.
Dims lifted_shape(const Descriptor& descriptor);

// "weights: float16[2, 3, 16, 16] FRACTAL_NZ, from [40, 24] ND, on the device".
std::string to_string(const Descriptor& descriptor);

std::string to_json(const Descriptor& descriptor);
Descriptor descriptor_from_json(std::string_view text);

}  // namespace npusim
