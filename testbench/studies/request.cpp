#include "testbench/studies/request.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/draws.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/run/search.hpp"
#include "testbench/studies/compare/comparison.hpp"

namespace npusim {
namespace {

using Text = std::string_view;

constexpr std::int64_t max_jobs = 4096;
constexpr std::int64_t max_shards = 1'000'000;

// A case or a sweep may bring a larger chip than the options name.
std::int64_t most_cores() { return static_cast<std::int64_t>(find_parameter("vector.cores").most); }

// The items of "a, b,c". An empty text is one empty item.
Words split_list(Text text) {
  Words items;
  for (std::size_t comma = 0; comma != Text::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    items.emplace_back(trim(text.substr(0, comma)));
  }
  return items;
}

std::int64_t parse_integer(Text what, Text text, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(trim(text));
  if (!number || *number < least || *number > most) {
    fail("{} is '{}', but must be a whole number from {} to {}", what, text, least, most);
  }
  return *number;
}

// A finite number that is not negative, with or without its unit, as in "2.5%"; else nothing.
std::optional<double> parse_quantity(Text text, Text unit) {
  text = trim(text);
  if (text.ends_with(unit)) text.remove_suffix(unit.size());
  const std::optional<double> number = parse_number<double>(trim(text));
  return number >= 0 && std::isfinite(*number) ? number : std::nullopt;
}

// One for each type of member. A list grows with each word; of other values the last one counts.
void read_word(Text, Text, bool& flag) { flag = true; }
void read_word(Text, Text text, Words& words) { words.emplace_back(text); }
void read_word(Text, Text text, InputName& name) { name.assign(text); }
void read_word(Text, Text text, ChipName& name) { name.assign(text); }
void read_word(Text name, Text text, std::string& word) { parse_word(name, text, word); }
template <NamedEnum Enum>
void read_word(Text name, Text text, std::optional<Enum>& word) {
  parse_word(name.substr(2), text, word);
}

void read_word(Text name, Text text, OutputPath& path) {
  if (!path.empty()) fail("{} is given twice, and writes to one place", name);
  path.assign(text);
}

void read_word(Text, Text text, CommaList& list) {
  std::ranges::copy(split_list(text), std::back_inserter(list));
}

void read_word(Text name, Text text, std::optional<std::int64_t>& count) {
  count = parse_integer(name, text, 1, max_jobs);
}

void read_word(Text name, Text text, DrawCount& draws) {
  draws = {parse_integer(name, text, 1, max_draws)};
}

void read_word(Text name, Text text, std::optional<double>& number) {
  number = parse_quantity(text, "");
  if (!(number > 0)) fail("{} is '{}', but must be a number above 0", name, text);
}

void read_word(Text name, Text text, Percentage& share) {
  const std::optional<double> percent = parse_quantity(text, "%");
  if (!percent)
    fail("{} takes a percentage that is not negative, such as 2%, not '{}'", name, text);
  share = {*percent};
}

// "0,4-7" or "all", as rising numbers.
void read_word(Text name, Text text, CoreList& cores) {
  const std::string what = fmt::format("each core of {} (such as 0-3,47)", name);
  const std::int64_t most = most_cores() - 1;
  std::set<std::int64_t> chosen;
  for (const std::string& range :
       split_list(to_lower(text) == "all" ? fmt::format("0-{}", most) : text)) {
    const std::size_t dash = range.find('-', 1);
    const std::int64_t first = parse_integer(what, range.substr(0, dash), 0, most);
    const std::int64_t last = parse_integer(what, range.substr(dash + 1), first, most);
    for (std::int64_t index = first; index <= last; ++index) chosen.insert(index);
  }
  cores.assign(chosen.begin(), chosen.end());
}

void read_word(Text name, Text text, std::optional<TraceWindow>& window) {
  const auto edge = [](Text typed, double absent) {
    return trim(typed).empty() ? absent : parse_quantity(typed, "us");
  };
  const std::size_t colon = text.find(':');
  const std::optional<double> from = edge(text.substr(0, colon), TraceWindow().from_us);
  const std::optional<double> to = edge(text.substr(colon + 1), TraceWindow().to_us);
  if (colon == Text::npos || !from || !to || from >= to) {
    fail("{} takes FROM:TO in microseconds, such as 10:12.5, 10: or :20, not '{}'", name, text);
  }
  window = {*from, *to};
}

void read_word(Text name, Text text, std::vector<SweepAxis>& axes) {
  const std::size_t equals = text.find('=');
  if (equals == Text::npos) {
    fail("{} is '{}', but must be KEY=A,B,C, such as ub.kib=96,192,384", name, text);
  }
  axes.push_back({std::string(text.substr(0, equals)), split_list(text.substr(equals + 1))});
}

void read_word(Text name, Text text, std::vector<ValueCost>& costs) {
  const std::size_t equals = text.find('=');
  if (equals == Text::npos) {
    fail("{} is '{}', but must be KEY=VALUE:COST,..., such as ub.kib=96:-1,384:2.5", name, text);
  }
  for (const std::string& item : split_list(text.substr(equals + 1)))
    costs.push_back(parse_cost(text.substr(0, equals), item));
}

void read_word(Text name, Text text, Shard& shard) {
  const std::size_t slash = text.find('/');
  if (slash == Text::npos) fail("{} is '{}', but must be I/N, such as 3/16", name, text);
  const auto count = parse_integer("N of --shard", text.substr(slash + 1), 1, max_shards);
  const auto index = parse_integer("I of --shard", text.substr(0, slash), 0, count);
  shard = {static_cast<std::size_t>(index), static_cast<std::size_t>(count)};
}

}  // namespace

Option option_of(const Condition& condition) {
  Option option{.name = fmt::format("--{}", condition.key),
                .commands = command::simulating | command::plan,
                .value = std::string(condition.value),
                .help = std::string(condition.help),
                .implied = std::string(condition.implied)};
  std::ranges::replace(option.name, '_', '-');
  // compare takes several, and validate tries the other conditions by itself.
  if (condition.key == "planner") option.commands ^= command::compare | command::validate;
  // A program's own launches decide the others.
  if (condition.key == "planner" || condition.key == "rtl") option.commands |= command::exec;
  return option;
}

std::vector<Option> options_of(CommandSet command) {
  register_search_planners();
  Words planners;
  for (const Planner& planner : all_planners()) planners.push_back(planner.name);
  const Words keys = variable_keys();
  const auto listed = [](const auto& names, Text between) {
    return fmt::to_string(fmt::join(names, between));
  };
  std::vector<Option> options;
  const auto add = [&]<class T>(Option option, const T& member) {
    if ((option.commands & command) == 0) return;
    if constexpr (requires { name_of(*member); }) {
      option.value = listed(names_of<typename T::value_type>(), "|");
    }
    option.takes_several = std::is_same_v<T, InputNames>;
    option.help = fmt::format(
        fmt::runtime(option.help), fmt::arg("planners", listed(planners, ", ")),
        fmt::arg("default_planner", Conditions().planner),
        fmt::arg("default_planners", listed(default_planners, ",")),
        fmt::arg("chips", listed(chip_preset_names(), ", ")),
        fmt::arg("default_chip", default_chip_name), fmt::arg("variable_keys", listed(keys, ", ")));
    options.push_back(std::move(option));
  };
  for_each_option(add, Request());
  return options;
}

void read_options(Request& request, CommandSet command,
                  const std::function<Words(const Option&)>& given) {
  const auto read = [&](const Option& option, auto& member) {
    if ((option.commands & command) == 0) return;
    for (const std::string& word : given(option)) {
      if (trim(word).empty()) fail("{} is empty", option.name);
      read_word(option.name, word, member);
    }
  };
  for_each_option(read, request);
}

RunOptions Request::run_options() const {
  if (!dump.empty() && timing_only) fail("--dump needs bytes, and --timing-only moves none");
  RunOptions options = conditions;
  if (!chip.empty()) options.chip = load_chip(chip);
  options.settings = settings;
  options.device = {timing_only, check};
  options.dump_folder = dump;
  const std::int64_t cores = chip_for({}, options).vector_cores;
  const CoreList& rtl = options.rtl_cores;
  if (!rtl.empty() && rtl.back() >= cores && std::ssize(rtl) != most_cores()) {
    fail("--rtl names core {}, but the chip's cores go from 0 to {}", rtl.back(), cores - 1);
  }
  if (!options.planner.empty()) planner_for({.planner = options.planner});
  return options;
}

BatchOptions Request::batch_options() const {
  BatchOptions batch = host;
  batch.jobs = jobs.value_or(usable_processors());
  return batch;
}

SummaryOptions Request::summary_options() const {
  if (!cost_unit.empty() && costs.empty()) fail("--cost-unit needs a --cost");
  return {matmul_operands, costs, cost_unit};
}

}  // namespace npusim
