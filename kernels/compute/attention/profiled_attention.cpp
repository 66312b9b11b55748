#include "kernels/compute/attention/profiled_attention.hpp"

#include "base/error.hpp"

namespace npusim::kernels {
namespace {

// The vendor's operators take q, k and v, the gradient then dy, and then these optional inputs.
constexpr std::size_t vendor_mask_port = 6;
constexpr std::size_t vendor_gradient_mask_port = 7;
constexpr std::size_t vendor_gradient_maxima_port = 8;

// Where the batch, the heads, the sequence and the depth lie in q, k and v.
class AttentionLayout {
 public:
  // The rows' maxima, [B, H, S, 8], show what the axes of q are.
  AttentionLayout(const Dims& q, const Dims& maxima) {
    const bool shown = maxima.size() == 4;
    if (q.size() == 4) {
      if (shown && q[1] != maxima[1]) name_ = "BSND";
      return;
    }
    if (q.size() != 3 || !shown) {
      fail("q has the shape {}, and its heads or lengths are not recorded", format_dims(q));
    }
    name_ = q[0] == maxima[0] ? "BSH" : "SBH";
    const std::int64_t heads = maxima[1];
    depth_ = heads > 0 ? q[2] / heads : 0;
    if (depth_ == 0) fail("q has the shape {}, which cannot hold {} heads", format_dims(q), heads);
  }

  const std::string& name() const { return name_; }

  // As [B, H, S, D].
  op::TensorType head_first(const ProfiledTensor& tensor) const {
    const Dims& it = tensor.shape;
    if (it.size() != name_.size()) fail("q, k and v differ in their numbers of axes");
    if (name_ == "BNSD") return tensor.type();
    if (name_ == "BSND") return {tensor.dtype(), {it[0], it[2], it[1], it[3]}};
    const std::size_t batch = name_.find('B');
    return {tensor.dtype(), {it[batch], it[2] / depth_, it[1 - batch], depth_}};
  }

 private:
  std::string name_ = "BNSD";
  std::int64_t depth_ = 0;
};

op::Named vendor_attention(const std::string& name, bool gradient, ProfiledLaunch& launch) {
  const Dims maxima = !gradient ? launch.output().shape
                      : launch.has_input(vendor_gradient_maxima_port)
                          ? launch.input(vendor_gradient_maxima_port).shape
                          : Dims();
  const AttentionLayout layout(launch.input().shape, maxima);
  if (layout.name() != "BNSD") launch.assume("its layout " + layout.name() + " is taken as BNSD");
  const op::TensorType q = layout.head_first(launch.input(0));
  const op::TensorType k = layout.head_first(launch.input(1));
  const op::TensorType v = layout.head_first(launch.input(2));
  std::vector inputs{q, k, v};
  op::TensorType result{q.dtype, {q.shape[0], q.shape[1], q.shape[2], v.shape[3]}};
  if (gradient) {
    inputs.insert(inputs.begin(), layout.head_first(launch.input(3)));
    result.shape = {0};
    for (const Dims& shape : {q.shape, k.shape, v.shape}) {
      result.shape[0] = checked_add(result.shape[0], element_count(shape), "the result");
    }
  }
  const std::size_t mask = gradient ? vendor_gradient_mask_port : vendor_mask_port;
  // One triangle of this size stands for a causal mask of any.
  const bool causal = launch.has_input(mask) && launch.input(mask).shape == Dims{2048, 2048};
  if (causal) {
    launch.assume("took its mask of 2048 by 2048 to mean causal");
  } else if (launch.has_input(mask)) {
    inputs.push_back(launch.input(mask).type());
    launch.assume("what its mask hides is not recorded; skipped no keys");
  }
  op::Named named = named_on(name, inputs, result);
  if (causal) named.attributes["causal"] = std::int64_t{1};
  return named;
}

}  // namespace

Op profiled_attention(const std::string& name, bool gradient, ProfiledLaunch& launch) {
  if (launch.outputs.size() > 1) return vendor_attention(name, gradient, launch);
  // With one output it has our own operands, and perhaps absent ones after them.
  const std::size_t factors = gradient ? 4 : 3;
  launch.assume("causal is not recorded; took 0");
  return launch.on_first_inputs(name, factors + (launch.has_input(factors) ? 1 : 0));
}

}  // namespace npusim::kernels
