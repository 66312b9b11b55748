// Makes an operator's call of one event of a trace.
#pragma once

#include <memory>
#include <optional>

#include "testbench/workload/json_records.hpp"
#include "testbench/workload/traced_calls.hpp"

namespace npusim {

struct TraceEvent {
  enum class Shows : std::uint8_t { no_operator, no_shapes, shapes_alone, strides };

  Shows shows = Shows::no_operator;
  bool from_ascend = false;
  std::optional<TracedCall> call;  // if it shows strides, and the operator reads a tensor
};

class EventReader {
 public:
  EventReader();
  ~EventReader();
  EventReader(const EventReader&) = delete;
  EventReader& operator=(const EventReader&) = delete;

  // Events must come in the file's order. Throws, naming the cause, for one that cannot be read.
  TraceEvent read(const JsonRecord& record);

  // What had to be assumed so far.
  bool guessed_dtype() const;
  bool met_unrecorded_list() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace npusim
