// Descriptors as JSON objects, whose keys are the members' names.
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "host_rt/descriptor.hpp"

namespace npusim {
namespace {

using Json = nlohmann::json;

// An attribute's list, within the attributes, within the descriptor.
constexpr int max_depth = 3;

Json write_intervals(const std::vector<Interval>& intervals) {
  Json list = Json::array();
  for (const Interval& interval : intervals) {
    list.push_back({interval.least, interval.most ? Json(*interval.most) : Json()});
  }
  return list;
}

std::int64_t read_integer(const Json& value) {
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
  if (!value.is_number_integer() ||
      (value.is_number_unsigned() && value.get<std::uint64_t>() > most)) {
    fail("{} is no 64-bit integer", value.dump());
  }
  return value.get<std::int64_t>();
}

Dims read_dims(const Json& value) {
  Dims dims;
  for (const Json& entry : value.get_ref<const Json::array_t&>()) {
    dims.push_back(read_integer(entry));
  }
  return dims;
}

std::vector<Interval> read_intervals(const Json& value) {
  std::vector<Interval> intervals;
  for (const Json& pair : value.get_ref<const Json::array_t&>()) {
    if (pair.size() != 2) fail("{} is no pair of a least and a most value", pair.dump());
    intervals.push_back({read_integer(pair.at(0))});
    if (!pair.at(1).is_null()) intervals.back().most = read_integer(pair.at(1));
  }
  return intervals;
}

Attribute read_attribute(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_float()) return value.get<double>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_array()) return read_dims(value);
  return read_integer(value);
}

Placement read_placement(const Json& value) {
  if (value != "host" && value != "device") fail("{} is neither host nor device", value.dump());
  return value == "host" ? Placement::host : Placement::device;
}

void read_member(Descriptor& to, const std::string& key, const Json& value) {
  const auto text = [&] { return value.get<std::string>(); };
  // clang-format off
  if (key == "name") to.name = text();
  else if (key == "dtype") to.dtype = parse_dtype(text());
  else if (key == "shape") to.shape = read_dims(value);
  else if (key == "format") to.format = parse_format(text());
  else if (key == "placement") to.placement = read_placement(value);
  else if (key == "origin_dtype") to.origin_dtype = parse_dtype(text());
  else if (key == "origin_shape") to.origin_shape = read_dims(value);
  else if (key == "origin_format") to.origin_format = parse_format(text());
  else if (key == "shape_range") to.shape_range = read_intervals(value);
  else if (key == "origin_shape_range") to.origin_shape_range = read_intervals(value);
  else if (key == "value_range") to.value_range = read_intervals(value);
  else if (key == "present_axes") to.present_axes = text();
  else if (key == "aliased_inputs") to.aliased_inputs = read_dims(value);
  else if (key != "attributes") fail("there is no such member");
  // clang-format on
  if (key != "attributes") return;
  for (const auto& [name, attribute] : value.get_ref<const Json::object_t&>()) {
    to.attributes[name] = read_attribute(attribute);
  }
}

// The limits apply while the text is parsed, since a parsed value takes many times its size.
Json parse_object(std::string_view text) {
  std::string member;
  std::size_t items = 0;
  const auto apply_limits = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > max_depth) fail("the JSON nests deeper than any descriptor");
    if (depth == 1 && event == key) {
      member = parsed.get<std::string>();
      items = 0;
    }
    const bool lists_axes = member.ends_with("shape") || member.ends_with("shape_range");
    if (lists_axes && depth == 2 && (event == value || event == array_start) &&
        ++items > max_rank) {
      fail("{} has more axes than the limit, {}", member, max_rank);
    }
    return true;
  };
  Json object = Json::parse(text, apply_limits, false);
  if (!object.is_object()) fail("a descriptor must be one valid JSON object");
  return object;
}

}  // namespace

std::string to_json(const Descriptor& descriptor) {
  validate(descriptor);
  Json object{{"name", descriptor.name},
              {"dtype", dtype_name(descriptor.dtype)},
              {"shape", descriptor.shape},
              {"format", format_name(descriptor.format)},
              {"placement", descriptor.placement == Placement::host ? "host" : "device"},
              {"origin_format", format_name(descriptor.origin_format)},
              {"shape_range", write_intervals(descriptor.shape_range)},
              {"origin_shape_range", write_intervals(descriptor.origin_shape_range)},
              {"value_range", write_intervals(descriptor.value_range)},
              {"present_axes", descriptor.present_axes},
              {"aliased_inputs", descriptor.aliased_inputs},
              {"attributes", Json::object()}};
  if (descriptor.origin_dtype) object["origin_dtype"] = dtype_name(*descriptor.origin_dtype);
  if (descriptor.origin_shape) object["origin_shape"] = *descriptor.origin_shape;
  for (const auto& [name, attribute] : descriptor.attributes) {
    object["attributes"][name] = std::visit([](const auto& it) { return Json(it); }, attribute);
  }
  try {
    return object.dump();
  } catch (const Json::type_error&) {
    fail("the descriptor's name or an attribute is not UTF-8, so JSON cannot hold it");
  }
}

Descriptor descriptor_from_json(std::string_view text) {
  const Json object = parse_object(text);
  Descriptor descriptor;
  for (const auto& [key, value] : object.items()) {
    try {
      read_member(descriptor, key, value);
    } catch (const Json::exception&) {
      fail("descriptor member '{}': {} is the wrong kind of value", key, value.dump());
    } catch (const Error& error) {
      fail("descriptor member '{}': {}", key, error.what());
    }
  }
  validate(descriptor);
  return descriptor;
}

}  // namespace npusim
