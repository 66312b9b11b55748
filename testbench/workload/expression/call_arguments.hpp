// The arguments of a call in an expression, handed out as Python would: by position, then by
// keyword.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "host_rt/planners/planner.hpp"

namespace npusim {

enum class MemoryFormat : std::uint8_t { preserve, contiguous, channels_last, channels_last_3d };

struct CallArgument {
  struct None {};
  struct Text {
    std::string text;
  };

  std::string keyword;  // empty when passed by position
  std::variant<None, bool, std::int64_t, Dims, DType, MemoryFormat, Text, TensorLayout> value;
};

// Each getter takes its argument, and throws if that is missing or of another kind.
class CallArguments {
 public:
  explicit CallArguments(std::vector<CallArgument> given) : left_(std::move(given)) {}

  template <class Kind>
  Kind get(std::string_view name) {
    return std::get<Kind>(take(name, Kind{}, Absent::refused)->value);
  }
  // For a parameter that takes None.
  template <class Kind>
  std::optional<Kind> optional(std::string_view name) {
    const std::optional<CallArgument> argument = take(name, Kind{}, Absent::allowed);
    return argument ? std::optional(std::get<Kind>(argument->value)) : std::nullopt;
  }
  template <class Kind>
  std::optional<Kind> by_keyword(std::string_view name) {
    return has_keyword(name) && !has_positional() ? optional<Kind>(name) : std::nullopt;
  }

  std::int64_t integer(std::string_view name) { return get<std::int64_t>(name); }
  std::int64_t integer_or(std::string_view name, std::int64_t absent) {
    return has(name) ? integer(name) : absent;
  }
  // One number stands for a list of it, as stored workloads may have it.
  Dims list(std::string_view name) {
    return holds<std::int64_t>(name) ? Dims{integer(name)} : get<Dims>(name);
  }
  // One list, or its numbers as separate arguments.
  Dims spread(std::string_view name);

  bool has(std::string_view name) const { return find(name) != left_.end(); }
  template <class Kind>
  bool holds(std::string_view name) const {
    return has(name) && std::holds_alternative<Kind>(find(name)->value);
  }
  // The one of these that was given as a keyword, or else the first.
  std::string_view spelling(std::initializer_list<std::string_view> names) const;

  // PyTorch takes NumPy's `axis` for `dim`, but in the few methods that are written in Python.
  void refuse_axis() const;
  // Throws if an argument was not taken.
  void finish() const;

 private:
  enum class Absent : bool { refused, allowed };

  std::vector<CallArgument>::const_iterator find(std::string_view name) const;
  bool has_keyword(std::string_view name) const;
  bool has_positional() const { return has_keyword(""); }
  std::optional<CallArgument> take(std::string_view name, const decltype(CallArgument::value)& like,
                                   Absent absent);

  std::vector<CallArgument> left_;
};

}  // namespace npusim
