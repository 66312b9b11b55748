#include "kernels/op_parameter.hpp"

#include <algorithm>

namespace npusim {

OpParameter input_parameter(std::string key, std::size_t port, ParameterTraits traits) {
  traits.is_shape = traits.of_inputs = true;
  return {std::move(key), Dims{}, std::move(traits),
          [port](const Op& op) { return op::Value(std::get<op::Named>(op).input(port)); },
          [port](Op& op, op::Value shape) {
            std::vector<Dims>& inputs = std::get<op::Named>(op).inputs;
            inputs.resize(std::max(inputs.size(), port + 1));
            inputs[port] = std::get<Dims>(std::move(shape));
          }};
}

OpParameter attribute_parameter(const std::string& key, const op::Value& blank,
                                ParameterTraits traits) {
  return {key, blank, std::move(traits),
          [key](const Op& op) { return std::get<op::Named>(op).value(key); },
          [key](Op& op, op::Value value) {
            std::get<op::Named>(op).attributes[key] = std::move(value);
          }};
}

}  // namespace npusim
