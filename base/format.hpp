// Memory formats of tensors. The values are the vendor's aclFormat codes.
#pragma once

#include <cstdint>
#include <string_view>

namespace npusim {

enum class Format : std::uint8_t {
  nchw = 0,
  nhwc = 1,
  nd = 2,
  nc1hwc0 = 3,
  fractal_z = 4,
  nc1hwc0_c04 = 12,
  hwcn = 16,
  ndhwc = 27,
  fractal_nz = 29,
  ncdhw = 30,
  ndc1hwc0 = 32,
  fractal_z_3d = 33,
  nc = 35,
  ncl = 47,
};

// Private formats are blocked and padded, so strides do not describe them.
constexpr bool is_private(Format format) {
  using enum Format;
  return format == nc1hwc0 || format == fractal_z || format == nc1hwc0_c04 ||
         format == fractal_nz || format == ndc1hwc0 || format == fractal_z_3d;
}

// The vendor's name, such as "FRACTAL_NZ".
std::string_view format_name(Format format);

// Takes any letter case and the prefixes FORMAT_ and ACL_FORMAT_; throws for unknown names.
Format parse_format(std::string_view name);

constexpr bool holds_filters(Format format) {
  return format == Format::fractal_z || format == Format::fractal_z_3d;
}

}  // namespace npusim
