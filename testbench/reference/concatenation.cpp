// The reference of ConcatD and ConcatV2D.
#include <algorithm>
#include <memory>
#include <utility>

#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

// Each row of the result is a row of every input in turn.
class Concatenated final : public Elements {
 public:
  // `edges` are where each input starts in a row, and where the row ends.
  Concatenated(DType dtype, ArrayPtr source, Dims edges)
      : Elements(dtype), source_(std::move(source)), edges_(std::move(edges)) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    for (const std::int64_t end = first + count; first < end;) {
      const std::int64_t column = first % edges_.back();
      const auto next = std::ranges::upper_bound(edges_, column);
      const std::int64_t start = *(next - 1);
      const std::int64_t piece = std::min(*next - column, end - first);
      input_of(source_, next - 1 - edges_.begin())
          ->read(first / edges_.back() * (*next - start) + column - start, piece, out);
      first += piece;
      out += piece * item_bytes();
    }
  }

 private:
  ArrayPtr source_;
  Dims edges_;
};

Dims laid_along(const std::vector<Dims>& parts, std::size_t axis) {
  Dims whole = parts.front();
  for (const Dims& part : std::span(parts).subspan(1)) whole[axis] += part[axis];
  return whole;
}

// Without an attribute, the first that the stated result has lengthened.
std::size_t joined_axis(const op::Named& op, const std::vector<Dims>& parts) {
  const auto rank = std::ssize(parts.front());
  const std::int64_t stated = op.attribute<std::int64_t>("axis");
  if (stated >= -rank) return (stated + rank) % rank;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const auto differs = [&](const Dims& part) {
      return part[axis] != op.result.value().shape[axis];
    };
    if (std::ranges::any_of(parts, differs)) return axis;
  }
  return rank - 1;
}

}  // namespace

Definition concatenation(const op::Named& op) {
  std::vector<Dims> parts = op.inputs;
  std::erase(parts, Dims{0});
  if (parts.empty()) parts = {{0}};
  const std::size_t axis = joined_axis(op, parts);
  const Dims result = laid_along(parts, axis);
  std::int64_t rows = 1;
  for (std::size_t outer = 0; outer < axis; ++outer)
    rows *= std::max<std::int64_t>(result[outer], 1);

  Dims edges{0};
  std::optional<DType> dtype = op.result ? std::optional(op.result->dtype) : std::nullopt;
  for (std::size_t port = 0; port < op.inputs.size(); ++port) {
    const std::int64_t elements = element_count(op.inputs[port]);
    edges.push_back(edges.back() + elements / rows);
    if (elements > 0 && !op.dtypes.empty()) dtype = op.dtypes[port];
  }
  return {.inputs = op.inputs,
          .result = result,
          .values =
              [=](const ArrayPtr& source) {
                return std::make_shared<Concatenated>(dtype.value_or(source->dtype()), source,
                                                      edges);
              },
          .result_dtype = dtype};
}

}  // namespace npusim::reference
