#include "kernels/compute/mat_mul/profiled_mat_mul.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "kernels/compute/mat_mul/product_shape.hpp"

namespace npusim::kernels {
namespace {

// Padding leaves an extent open within one block.
struct OpenExtent {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// The largest extent that both allow.
std::optional<std::int64_t> common_extent(OpenExtent a, OpenExtent b) {
  const std::int64_t most = std::min(a.most, b.most);
  return most >= std::max(a.least, b.least) ? std::optional(most) : std::nullopt;
}

struct StoredMatrices {
  explicit StoredMatrices(const ProfiledTensor& tensor) {
    const Dims& shape = tensor.shape;
    if (shape.size() < 2)
      fail("an operand has the shape {}, which is no matrix", format_dims(shape));
    const auto extent = [](std::int64_t blocks, std::int64_t size) {
      const std::int64_t most = checked_multiply(blocks, size, "a matrix");
      return OpenExtent{most - size + 1, most};
    };
    const auto last = shape.end();
    blocked = tensor.is_in_fractals();
    batch.assign(shape.begin(), last - (blocked ? 4 : 2));
    rows = blocked ? extent(last[-3], last[-2]) : extent(last[-2], 1);
    columns = blocked ? extent(last[-4], last[-1]) : extent(last[-1], 1);
  }

  OpenExtent first(bool transposed) const { return transposed ? columns : rows; }
  OpenExtent second(bool transposed) const { return transposed ? rows : columns; }
  Dims shape(std::int64_t first, std::int64_t second, bool transposed) const {
    Dims whole = batch;
    whole.insert(whole.end(), {transposed ? second : first, transposed ? first : second});
    return whole;
  }

  Dims batch;
  OpenExtent rows, columns;
  bool blocked = false;
};

}  // namespace

Op profiled_mat_mul(const std::string& name, ProfiledLaunch& launch) {
  const StoredMatrices a(launch.input(0));
  const StoredMatrices b(launch.input(1));
  StoredMatrices product(launch.output());
  const DType dtype = launch.input().dtype();
  const Dims bias = launch.has_input(2) ? launch.input(2).shape : Dims();
  if (bias.size() == 1 && common_extent(product.columns, {bias[0], bias[0]})) {
    product.columns = {bias[0], bias[0]};
  }
  std::vector<op::Named> fitting;
  for (const auto& [a_transposed, b_transposed] :
       {std::pair{false, false}, {false, true}, {true, false}, {true, true}}) {
    const auto m = common_extent(a.first(a_transposed), product.rows);
    const auto k = common_extent(a.second(a_transposed), b.first(b_transposed));
    const auto n = common_extent(b.second(b_transposed), product.columns);
    if (!m || !k || !n) continue;
    std::vector<op::TensorType> inputs{{dtype, a.shape(*m, *k, a_transposed)},
                                       {launch.input(1).dtype(), b.shape(*k, *n, b_transposed)}};
    // The vendor's bias may be float32 beside narrower factors; ours has their type.
    if (!bias.empty()) inputs.push_back({dtype, bias});
    op::Named& named = fitting.emplace_back(
        named_on(name, inputs, {launch.output().dtype(), product.shape(*m, *n, false)}));
    if (a_transposed) named.attributes[transpose_keys[0]] = std::int64_t{1};
    if (b_transposed) named.attributes[transpose_keys[1]] = std::int64_t{1};
  }
  if (fitting.empty()) fail("its shapes are not those of a product of matrices");
  if (fitting.size() > 1) launch.assume("transposition is not recorded; took the least");
  if (a.blocked || b.blocked || product.blocked) {
    launch.assume("FRACTAL_NZ operands are simulated as ND");
  }
  return fitting.front();
}

}  // namespace npusim::kernels
