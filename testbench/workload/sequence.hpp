// Copies and operators that share tensors, to be run on one chip with nothing reset between them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host_rt/planners/planner.hpp"

namespace npusim {

// Where in the user's model a piece of work comes from. Either part may be empty.
struct Provenance {
  std::string line;  // FILE:NUMBER
  std::string module;

  bool operator==(const Provenance&) const = default;
};

// One storage.
struct SequenceTensor {
  enum class Start : std::uint8_t {
    given,   // it holds data before the run
    empty,   // it is allocated when first used, and holds whatever it holds
    result,  // the entry that first uses it writes all of it
  };

  std::string name;  // as messages call it
  DType dtype = DType::float32;
  std::int64_t elements = 0;
  Start start = Start::result;

  std::int64_t bytes() const { return byte_size({elements}, dtype); }
  bool operator==(const SequenceTensor&) const = default;
};

struct TensorUse {
  std::size_t tensor = 0;  // its place in the sequence's tensors
  TensorLayout layout;

  bool operator==(const TensorUse&) const = default;
};

struct SequenceEntry {
  std::optional<Step> step;  // without one, it copies its one input by the run's planner
  std::vector<TensorUse> inputs;
  TensorUse output;
  // A copy's request then names its output. Otherwise any dense copy will do.
  bool into = false;
  std::int64_t stream = 0;
  Provenance from;
  std::string place;  // for messages, such as "sequence[3]"; empty in a lone case

  bool operator==(const SequenceEntry&) const = default;
};

struct Sequence {
  std::vector<SequenceTensor> tensors;
  std::vector<SequenceEntry> entries;

  // A use of all of a new, dense tensor.
  TensorUse add_tensor(std::string name, const op::TensorType& type, SequenceTensor::Start start);

  bool operator==(const Sequence&) const = default;
};

// With its repeats written out. More would give a row that could not be read back.
inline constexpr std::int64_t max_sequence_entries = 50'000;

// Whether the bytes from the first to the last element of one meet those of the other.
bool may_overlap(const TensorUse& a, const TensorUse& b);

// What the planner is asked for an entry that copies.
CopyRequest request_of(const SequenceEntry& entry);

// "sequence[3] (model.py:12): ", to start a message; nothing in a lone case.
std::string message_start(const SequenceEntry& entry);

}  // namespace npusim
