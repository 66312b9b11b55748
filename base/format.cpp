#include "base/format.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

struct NamedFormat {
  Format format;
  std::string_view name;
};

constexpr auto named_formats = std::to_array<NamedFormat>({
    {Format::nchw, "NCHW"},
    {Format::nhwc, "NHWC"},
    {Format::nd, "ND"},
    {Format::nc1hwc0, "NC1HWC0"},
    {Format::fractal_z, "FRACTAL_Z"},
    {Format::nc1hwc0_c04, "NC1HWC0_C04"},
    {Format::hwcn, "HWCN"},
    {Format::ndhwc, "NDHWC"},
    {Format::fractal_nz, "FRACTAL_NZ"},
    {Format::ncdhw, "NCDHW"},
    {Format::ndc1hwc0, "NDC1HWC0"},
    {Format::fractal_z_3d, "FRACTAL_Z_3D"},
    {Format::nc, "NC"},
    {Format::ncl, "NCL"},
});

}  // namespace

std::string_view format_name(Format format) {
  const auto* found = std::ranges::find(named_formats, format, &NamedFormat::format);
  return found == named_formats.end() ? "UNDEFINED" : found->name;
}

Format parse_format(std::string_view name) {
  const std::string lower = to_lower(trim(name));
  std::string_view bare = lower;
  for (const std::string_view prefix : {"acl_", "format_"}) {
    if (bare.starts_with(prefix)) bare.remove_prefix(prefix.size());
  }
  std::vector<std::string_view> known;
  for (const NamedFormat& entry : named_formats) {
    if (to_lower(entry.name) == bare) return entry.format;
    known.emplace_back(entry.name);
  }
  // The nearest name is no hint: FRACTAL_ZN is the opposite of FRACTAL_NZ.
  fail("unknown format '{}'; the formats are {}", name, fmt::join(known, ", "));
}

}  // namespace npusim
