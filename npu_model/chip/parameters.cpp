#include "npu_model/chip/parameters.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "npu_model/chip/migration.hpp"

namespace npusim {
namespace {

using Kind = Parameter::Kind;

// Room for two tiles, each of 16 padded rows, and a table of offsets.
constexpr std::int64_t least_usable_ub_bytes = 15 * kib;

// L2 keeps a line's number in 32 bits.
constexpr std::int64_t most_memory_lines = std::int64_t{1} << 32;
constexpr std::int64_t most_line_sectors = 32;  // and a bit for each of those
constexpr std::size_t longest_key = 100;

constexpr Kind kind_of(std::string_view type) {
  if (type == "double") return Kind::real;
  if (type == "bool") return Kind::flag;
  return type == "PowerOfTwo" ? Kind::power_of_two : Kind::integer;
}

constexpr ValueRange times(double least, double most) { return {least, most}; }
constexpr ValueRange certain = times(1, 1);

constexpr Parameter declared_parameters[] = {
#define NPUSIM_PARAMETER(type, member, key, unit, origin, least, most, plausible, description) \
  {key,                                                                                        \
   kind_of(#type),                                                                             \
   unit,                                                                                       \
   Origin::origin,                                                                             \
   least,                                                                                      \
   most,                                                                                       \
   plausible,                                                                                  \
   description,                                                                                \
   [](const Chip& chip) { return static_cast<double>(chip.member); },                          \
   [](Chip& chip, double value) { chip.member = static_cast<decltype(chip.member)>(value); }},
#include "npu_model/chip/parameters.def"
#undef NPUSIM_PARAMETER
};

// Failing a near miss, offers the keys that contain what was typed or share its section.
std::string suggest_key(const std::string& typed) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : declared_parameters) keys.emplace_back(parameter.key);
  if (std::string near_miss = suggestion(typed, keys); !near_miss.empty()) return near_miss;

  const std::string section = typed.substr(0, typed.find_first_of("._")) + ".";
  const std::string last_word = typed.substr(typed.rfind('.') + 1);
  for (const std::string& part : {typed, section, last_word}) {
    std::string related;
    for (const std::string& key : keys) {
      if (part.size() < 2 || key.find(part) == std::string::npos) continue;
      related += (related.empty() ? "'" : ", '") + key + "'";
    }
    if (!related.empty()) return "; did you mean " + related + "?";
  }
  return "; `npusim chips 910b2` lists them all";
}

void check_value(const Parameter& parameter, double value) {
  const std::string_view key = parameter.key;
  if (parameter.kind == Kind::flag) {
    if (value != 0 && value != 1) fail("{} is {}, but must be true or false", key, value);
    return;
  }
  if (!(value >= parameter.least && value <= parameter.most)) {
    fail("{} is {}, but must be from {} to {}{}{}", key, value, parameter.least, parameter.most,
         parameter.unit.empty() ? "" : " ", parameter.unit);
  }
  if (parameter.kind == Kind::real) return;
  if (value != std::floor(value)) fail("{} is {}, but must be a whole number", key, value);
  const auto whole = static_cast<std::uint64_t>(value);
  if (parameter.kind == Kind::power_of_two && !std::has_single_bit(whole)) {
    fail("{} is {}, but must be a power of two, such as {} or {}", key, whole,
         std::bit_floor(whole), std::bit_ceil(whole));
  }
}

double parse_value(const Parameter& parameter, std::string_view text) {
  const std::string word = to_lower(trim(text));
  const bool is_flag = parameter.kind == Kind::flag;
  if (is_flag && (word == "true" || word == "false")) return word == "true" ? 1 : 0;
  if (const auto number = parse_number<double>(word)) return *number;
  fail("{} is '{}', but must be {}{}", parameter.key, text, is_flag ? "true or false" : "a number",
       parameter.unit.empty() ? "" : fmt::format(" (of {}, without the unit)", parameter.unit));
}

}  // namespace

std::span<const Parameter> chip_parameters() { return declared_parameters; }

const Parameter& find_parameter(std::string_view key) {
  const std::string lower = to_lower(trim(key));
  if (lower.size() > longest_key) fail("no chip parameter has a key of {} bytes", lower.size());
  for (const Parameter& parameter : declared_parameters) {
    if (parameter.key == lower) return parameter;
  }
  if (const std::string_view fate = retirement_of(lower); !fate.empty()) {
    fail("the chip parameter {} is retired: {}", lower, fate);
  }
  fail("unknown chip parameter '{}'{}", key, suggest_key(lower));
}

double get_parameter(const Chip& chip, std::string_view key) {
  return find_parameter(key).get(chip);
}

std::string format_parameter(const Chip& chip, const Parameter& parameter) {
  const double value = parameter.get(chip);
  if (parameter.kind == Kind::flag) return value != 0 ? "true" : "false";
  return fmt::format("{}", value);
}

void set_parameter(Chip& chip, std::string_view key, double value) {
  const Parameter& parameter = find_parameter(key);
  check_value(parameter, value);
  parameter.put(chip, value + 0.0);  // Adding zero turns -0 into 0, which the hash tells apart.
}

void set_parameter(Chip& chip, std::string_view key, std::string_view text) {
  set_parameter(chip, key, parse_value(find_parameter(key), text));
}

void apply_settings(Chip& chip, const std::vector<std::string>& settings) {
  for (const std::string_view setting : settings) {
    const auto equals = setting.find('=');
    if (equals == std::string_view::npos) {
      fail("the setting '{}' is not of the form KEY=VALUE, such as vector.cores=24", setting);
    }
    set_parameter(chip, setting.substr(0, equals), setting.substr(equals + 1));
  }
  validate_chip(chip);
}

void validate_chip(const Chip& chip) {
  for (const Parameter& parameter : declared_parameters) {
    check_value(parameter, parameter.get(chip));
  }
  if (chip.usable_ub_bytes() < least_usable_ub_bytes) {
    fail(
        "ub.kib is {} and ub.reserved_bytes is {}, which leaves too little for a tile; "
        "raise ub.kib to at least {}",
        chip.ub_kib, chip.ub_reserved_bytes,
        ceil_div(least_usable_ub_bytes + chip.ub_reserved_bytes, kib));
  }
  if (chip.l2_sector_bytes > chip.l2_line_bytes) {
    fail("l2.sector_bytes is {} and l2.line_bytes is {}, but a sector is part of a line; set both",
         chip.l2_sector_bytes, chip.l2_line_bytes);
  }
  if (chip.l2_sectored && chip.l2_line_bytes > most_line_sectors * chip.l2_sector_bytes) {
    fail(
        "l2.sector_bytes is {} and l2.line_bytes is {}, but with l2.sectored a line has at most {}",
        chip.l2_sector_bytes, chip.l2_line_bytes, most_line_sectors);
  }
  if (chip.simt_threads % warp_threads != 0) {
    fail("simt.threads is {}, but must be whole warps of {}", chip.simt_threads, warp_threads);
  }
  if (!chip.dma_unaligned && chip.dma_has_loops) {
    fail(
        "dma.has_loops is true and dma.unaligned is false, but packed bursts have any length; set "
        "both");
  }
  if (!chip.vector_has_gather && chip.vector_has_register_gather) {
    fail(
        "vector.has_register_gather is true and vector.has_gather is false, but the one is a form "
        "of the other; set both");
  }
  if (chip.dma_chunk_requests > chip.dma_outstanding_requests) {
    fail(
        "dma.chunk_requests is {} and dma.outstanding_requests is {}, but a whole chunk must fit "
        "in flight; set both",
        chip.dma_chunk_requests, chip.dma_outstanding_requests);
  }
  if (chip.memory_bytes() / chip.l2_line_bytes > most_memory_lines) {
    fail(
        "hbm.gib is {} and l2.line_bytes is {}, which makes more lines than L2's tags tell apart; "
        "lower hbm.gib to at most {}",
        chip.hbm_gib, chip.l2_line_bytes, most_memory_lines * chip.l2_line_bytes / gib);
  }
}

int count_differences(const Chip& a, const Chip& b) {
  int count = 0;
#define NPUSIM_PARAMETER(type, member, ...) count += a.member != b.member ? 1 : 0;
#include "npu_model/chip/parameters.def"
#undef NPUSIM_PARAMETER
  return count;
}

std::string parameter_hash(const Chip& chip) {
  std::uint32_t hash = 2166136261U;  // FNV-1a
  const auto add = [&](std::string_view key, auto value) {
    for (const char c : fmt::format("{}={};", key, value)) {
      hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
    }
  };
  for (const Parameter& parameter : declared_parameters) add(parameter.key, parameter.get(chip));
  // The kernels' constants follow from it.
  if (chip.draw != 0) add("draw", chip.draw);
  return fmt::format("{:08x}", hash);
}

}  // namespace npusim
