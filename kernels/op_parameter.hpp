// A parameter of an operator: its key in a case, and where an Op keeps its value.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/op.hpp"

namespace npusim {

enum class Presence : std::uint8_t {
  required,
  optional,
  rare,  // optional, and printed only when it is not the default
};

struct ParameterTraits {
  Presence presence = Presence::required;
  bool is_shape = false;             // validated as that of a tensor
  bool profiled_as_input = false;    // the vendor's operator takes it as a tensor of int64
  std::vector<std::string> choices;  // all that a text may be, in lower case
  std::vector<std::string> parts;    // keys that may give a list entry by entry instead
  std::string refusal;               // for a key that only looks as if it applied: what to do
  bool of_inputs = false;            // it gives the inputs' shapes, so a case with `in` lacks it
  bool is_flag = false;              // an integer that a case gives as true or false
};

struct OpParameter {
  std::string key;
  op::Value blank;  // gives its type, and the default of one that is not required
  ParameterTraits traits;
  std::function<op::Value(const Op&)> get;
  std::function<void(Op&, op::Value)> set;
};

// The two kinds that an op::Named has.
OpParameter input_parameter(std::string key, std::size_t port = 0, ParameterTraits traits = {});
OpParameter attribute_parameter(const std::string& key, const op::Value& blank,
                                ParameterTraits traits = {});

// A member of a step that has a type of its own.
template <class Step, class T>
OpParameter member_parameter(std::string key, T Step::* member, ParameterTraits traits = {}) {
  traits.of_inputs = key == "input";
  return {std::move(key), Step{}.*member, std::move(traits),
          [member](const Op& op) { return op::Value(std::get<Step>(op).*member); },
          [member](Op& op, op::Value value) {
            std::get<Step>(op).*member = std::get<T>(std::move(value));
          }};
}

}  // namespace npusim
