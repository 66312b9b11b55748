// The conditions of a run, each declared once. Options, keys of cases, rows, footnotes, plan search
// and a sweep's identity all walk these lists.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/text.hpp"
#include "kernels/launch_mode.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {

struct Condition {
  std::string_view key;      // of cases and rows; also the option, and Python's keyword
  std::string_view value;    // what help calls it, unless it is an enumeration or a flag
  std::string_view implied;  // what the option alone stands for
  std::string_view help;
  std::string_view plural;  // as in "The L2 states differ"
  std::string_view phrase;  // in a table's heading; it may use {values}, {s} and {partly}
  bool views_only = false;  // an operator case refuses the key
  // Workloads of 0.1.0 were free to use the key, and words like it, for remarks of their own.
  bool may_be_remark = false;
};

using CoreList = std::vector<std::int64_t>;

// What L2 holds when a case starts: only other kernels' lines, or also what fits of a source that
// was just written, and of memory for the result that was just in use.
enum class L2State : std::uint8_t { cold, warm };

constexpr std::string_view name_of(L2State value) {
  switch (value) {
    case L2State::cold: return "cold";
    case L2State::warm: return "warm";
  }
  return "";
}

// Whether a kernel finds its code in the cores' instruction caches.
enum class CodeState : std::uint8_t { cold, warm };

constexpr std::string_view name_of(CodeState value) {
  switch (value) {
    case CodeState::cold: return "cold";
    case CodeState::warm: return "warm";
  }
  return "";
}

// An entry is X(type, member, default, the members of its Condition).
// clang-format off

// Words that a case may state, and that --vary and --versus take.
#define NPUSIM_CASE_CONDITIONS(X)                                                                \
  X(std::string, planner, "cann", .key = "planner", .value = "NAME",                             \
    .help = "One of {planners} (default: {default_planner})",                                    \
    .plural = "planners", .phrase = "planner{s} {values}", .views_only = true)                   \
  X(L2State, l2, L2State::cold, .key = "l2",                                                     \
    .help = "L2 holds none of the tensors (default), or is as if they were just written",        \
    .plural = "L2 states", .phrase = "{values} L2")                                              \
  X(CodeState, code, CodeState::cold, .key = "code",                                             \
    .help = "Each kernel must fetch its code (default), or finds it in the instruction caches",  \
    .plural = "code states", .phrase = "{values} code", .may_be_remark = true)                   \
  X(LaunchMode, mode, LaunchMode::eager, .key = "mode",                                          \
    .help = "Kernels read their tiling as they run (default), or have it compiled in",           \
    .plural = "modes", .phrase = "{values} mode", .may_be_remark = true)

// What only an option turns on. A heading names it only then.
#define NPUSIM_RUN_CONDITIONS(X)                                                                 \
  X(CoreList, rtl_cores, {}, .key = "rtl", .value = "CORES", .implied = "0",                     \
    .help = "Use the Verilated units on core 0, or as in --rtl=0,4-7 or --rtl=all",             \
    .plural = "RTL cores", .phrase = "RTL on core {values}")                                     \
  X(bool, transfers, false, .key = "transfers",                                                  \
    .help = "Upload the source and download the result by DMA",                                  \
    .plural = "transfers", .phrase = "{partly}with transfers")

// clang-format on

// A value that may be absent, and is then empty or false.
template <class T>
using Given = std::conditional_t<std::is_enum_v<T>, std::optional<T>, T>;

#define NPUSIM_GIVEN(type, member, ...) Given<type> member{};
#define NPUSIM_DEFAULTED(type, member, fallback, ...) type member = fallback;
#define NPUSIM_VISITED(type, member, fallback, ...) visit(Condition{__VA_ARGS__}, of.member...);

// All that decides a case's time, besides the chip that it starts from.
struct Conditions {
  std::vector<std::string> settings;  // KEY=VALUE; the case's own clock is the first
  NPUSIM_CASE_CONDITIONS(NPUSIM_DEFAULTED)
  NPUSIM_RUN_CONDITIONS(NPUSIM_DEFAULTED)

  bool operator==(const Conditions&) const = default;
};

// These call `visit` with each Condition, and with its member of each of the other arguments.
void for_each_case_condition(auto visit, auto&&... of) { NPUSIM_CASE_CONDITIONS(NPUSIM_VISITED) }
void for_each_condition(auto visit, auto&&... of) {
  for_each_case_condition(visit, of...);
  NPUSIM_RUN_CONDITIONS(NPUSIM_VISITED)
}

bool is_case_condition(std::string_view key);

// "planner cann, cold L2, with transfers".
std::string conditions_text(const Conditions& conditions);

// Throws, naming the key, for a word that the enumeration lacks.
inline void parse_word(std::string_view, std::string_view text, std::string& word) {
  word = trim(text);
}
template <NamedEnum Enum>
void parse_word(std::string_view key, std::string_view text, Enum& word) {
  word = parse_name<Enum>(key, excerpt(text));
}
template <NamedEnum Enum>
void parse_word(std::string_view key, std::string_view text, std::optional<Enum>& word) {
  parse_word(key, text, word.emplace());
}

// For people: "warm", "on" or "off", and cores as "0-3,47" or "none".
inline std::string condition_text(const std::string& word) { return word; }
inline std::string condition_text(bool flag) { return flag ? "on" : "off"; }
std::string condition_text(const CoreList& cores);
std::string condition_text(NamedEnum auto word) { return std::string(name_of(word)); }
template <NamedEnum Enum>
std::string condition_text(std::optional<Enum> word) {
  return word ? condition_text(*word) : "";
}

}  // namespace npusim
