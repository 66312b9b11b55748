// What the checker remembers of an access to device memory.
#pragma once

#include <cstdint>
#include <memory>
#include <source_location>
#include <string_view>

#include "npu_model/check/knowledge.hpp"

namespace npusim::check {

struct Effect {
  enum class Kind : std::uint8_t { read, write, atomic_add, scalar_write };
  Kind kind = Kind::write;
  std::uint8_t type = 0;   // what is added, or how many bytes the scalar unit writes
  std::uint64_t bits = 0;  // that it writes

  bool operator==(const Effect&) const = default;
  bool writes() const { return kind != Kind::read; }
  // Whether the order of the two makes no difference.
  bool commutes_with(const Effect& other) const { return kind != Kind::write && *this == other; }
};

struct Signal;

struct Witness {
  std::shared_ptr<const Actor> actor;
  Position position;
  Effect effect;
  std::string_view instruction;  // empty for the host and for copies
  std::source_location where;
  std::shared_ptr<const Signal> signal;  // of a write that may end a poll
};

}  // namespace npusim::check
