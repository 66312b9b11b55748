// What the vendor's profiler records of a launch, from which Operator::from_profile rebuilds it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/op.hpp"

namespace npusim {

struct ProfiledTensor {
  Dims shape{1};
  // It was listed without a shape: a scalar, or an optional operand that is absent.
  bool shapeless = true;
  std::string dtype_text, format_text;  // as the profiler spells them

  // These throw for a name that npusim does not know. Without a recorded format it is ND,
  // and DHWCN is HWCN with five axes.
  DType dtype() const;
  Format format() const;
  op::TensorType type() const { return {dtype(), shape}; }

  // Empty where those would throw.
  std::optional<DType> known_dtype() const;
  std::optional<Format> known_format() const;

  // Whether its shape is that of FRACTAL_NZ's storage.
  bool is_in_fractals() const;
};

// From HWCN or DHWCN, to NCHW or NCDHW.
void move_filters_first(Dims& shape);

struct ProfiledLaunch {
  std::vector<ProfiledTensor> inputs, outputs;
  std::string guess;  // what the profile left open, and what was taken for it

  // These throw for one that is not listed.
  const ProfiledTensor& input(std::size_t port = 0) const;
  const ProfiledTensor& output(std::size_t port = 0) const;

  // Whether an optional input was given.
  bool has_input(std::size_t port) const { return port < inputs.size() && !inputs[port].shapeless; }

  // Adds to the guess.
  void assume(const std::string& what) { guess += (guess.empty() ? "" : "; ") + what; }

  // Gives operands in FRACTAL_NZ the shapes of their matrices, for an operator whose axes count.
  void unfold_fractals();

  // The operator on its first `count` inputs, with the first output as its result. The vendor's
  // may take attributes as further inputs.
  op::Named on_first_inputs(const std::string& name, std::size_t count) const;
};

op::Named named_on(const std::string& name, const std::vector<op::TensorType>& inputs,
                   const op::TensorType& result);

}  // namespace npusim
