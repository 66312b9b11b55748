#include "kernels/lib/cube/cube_pipeline.hpp"

#include <algorithm>
#include <utility>

namespace npusim::kernels {

using isa::fractals_in;
using isa::LocalAddress;
using isa::Space;

Factor Factor::part(const Range& of_side, const Range& of_depth, std::int64_t element_bytes) const {
  const std::int64_t skipped = by_depth ? of_depth.begin * pitch_elements + of_side.begin
                                        : of_side.begin * pitch_elements + of_depth.begin;
  return {first + skipped * element_bytes,
          of_side.size(),
          of_depth.size(),
          pitch_elements,
          by_depth,
          changes};
}

Range stored_part(const Range& range, std::int64_t whole, std::int64_t stored) {
  if (stored == whole) return range;
  const auto scaled = [&](std::int64_t at) {
    return static_cast<std::int64_t>(static_cast<double>(at) / static_cast<double>(whole) *
                                     static_cast<double>(stored));
  };
  return {scaled(range.begin), scaled(range.end)};
}

Range read_part(const Range& range, std::int64_t whole, std::int64_t stored) {
  const Range part = stored_part(range, whole, stored);
  return {part.begin, part.begin + std::clamp<std::int64_t>(part.size(), 1, range.size())};
}

CubePipeline::CubePipeline(isa::Core& core, const CubeRules& rules)
    : core_(core), rules_(rules), element_bytes_(element_bytes(rules.dtype)) {
  core.scalar_work(rules.scalar.setup_cycles);
}

void CubePipeline::add_product(const Factor& left, const Factor& right, const ProductSize& size) {
  const Split loads{size.k, rules_.l1_depth};
  for (std::int64_t load = 0; load < loads.pieces(); ++load) {
    const Range depth = loads.piece(load);
    const auto part = [&](const Factor& factor) {
      return factor.part({0, factor.side}, read_part(depth, size.k, factor.depth), element_bytes_);
    };
    core_.scalar_work(rules_.load_cycles);
    l1_.begin_filling();
    const Staged first = stage(Space::l0a, part(left));
    const Staged second = stage(Space::l0b, part(right));
    l1_.pass_on();
    for (std::int64_t done = 0; done < depth.size(); done += rules_.l0_depth) {
      const Range step{done, std::min(done + rules_.l0_depth, depth.size())};
      multiply(feed(Space::l0a, first, size.m, step), feed(Space::l0b, second, size.n, step),
               {size.m, step.size(), size.n});
    }
    l1_.end_emptying();
  }
}

void CubePipeline::add_bias(DeviceAddress bias, BiasAlong along, std::int64_t m, std::int64_t n) {
  const auto ones = [&](Space to, std::int64_t side) {
    return isa::FillFractals{to, l0_address(to), static_cast<std::uint32_t>(fractals_in(side)),
                             rules_.dtype, 1};
  };
  const Space to = along == BiasAlong::row ? Space::l0b : Space::l0a;
  const std::int64_t length = along == BiasAlong::row ? n : m;
  l1_.begin_filling();
  const auto fed = feed(to, stage(to, {bias, length, 1, length, true}), length, {0, 1});
  l1_.pass_on();
  if (along == BiasAlong::row) {
    multiply(ones(Space::l0a, m), fed, {m, 1, n});
  } else {
    multiply(fed, ones(Space::l0b, n), {m, 1, n});
  }
  l1_.end_emptying();
}

void CubePipeline::store(const Destination& to, std::int64_t rows, std::int64_t columns) {
  sums_.pass_on();
  issue(isa::StoreMatrix{to.first,
                         sums_address(),
                         rows,
                         columns,
                         to.pitch_elements,
                         to.dtype,
                         {.overflows_to_infinity = rules_.overflows_to_infinity}});
  sums_.end_emptying();
  summing_ = false;
}

void CubePipeline::close() {
  for (Handshake* handshake : {&l1_, &l0_, &sums_}) handshake->close();
}

CubePipeline::Staged CubePipeline::stage(Space bound_for, const Factor& factor) {
  const std::int64_t sides_before =
      l1_.buffer() * (rules_.rows + rules_.columns) + (bound_for == Space::l0a ? 0 : rules_.rows);
  const auto address = static_cast<LocalAddress>(sides_before * rules_.l1_depth * element_bytes_);
  Factor& held = held_.at(2 * l1_.buffer() + (bound_for == Space::l0a ? 0 : 1));
  if (std::exchange(held, factor) == factor && !factor.changes) return {address, factor};
  issue(isa::LoadMatrix{address, factor.first, factor.by_depth ? factor.depth : factor.side,
                        factor.by_depth ? factor.side : factor.depth, factor.pitch_elements,
                        static_cast<std::uint8_t>(element_bytes_)});
  return {address, factor};
}

LocalAddress CubePipeline::l0_address(Space space) const {
  const std::int64_t side = space == Space::l0a ? rules_.rows : rules_.columns;
  return static_cast<LocalAddress>(l0_.buffer() * side * rules_.l0_depth * element_bytes_);
}

// L1 holds fractals column by column. L0A wants them as [side, depth] and L0B as [depth, side],
// and both want each fractal's rows to run along the depth.
isa::LoadFractals CubePipeline::feed(Space to, const Staged& from, std::int64_t side,
                                     const Range& depth) const {
  struct Axis {
    std::uint32_t count, stride;
  };
  const Factor& factor = from.factor;
  const auto axis = [](std::int64_t count, bool held, std::int64_t stride) {
    return Axis{static_cast<std::uint32_t>(count), held ? static_cast<std::uint32_t>(stride) : 0};
  };
  const std::int64_t sides = fractals_in(factor.side);
  const std::int64_t depths = fractals_in(factor.depth);
  const Axis across =
      axis(fractals_in(side), fractals_in(side) <= sides, factor.by_depth ? depths : 1);
  const Axis deep = axis(fractals_in(depth.size()), fractals_in(depth.end) <= depths,
                         factor.by_depth ? 1 : sides);
  const Axis& inner = to == Space::l0a ? deep : across;
  const Axis& outer = to == Space::l0a ? across : deep;
  const std::int64_t skipped = fractals_in(depth.begin) * deep.stride * isa::fractal_elements;
  return {.to = to,
          .dst = l0_address(to),
          .src = static_cast<LocalAddress>(from.address + skipped * element_bytes_),
          .count = inner.count,
          .src_stride_fractals = inner.stride,
          .transpose = factor.by_depth,
          .rows = outer.count,
          .src_row_stride_fractals = outer.stride,
          .element_bytes = static_cast<std::uint8_t>(element_bytes_)};
}

void CubePipeline::multiply(const isa::Instruction& feed_left, const isa::Instruction& feed_right,
                            const ProductSize& size) {
  l0_.begin_filling();
  issue(feed_left);
  issue(feed_right);
  l0_.pass_on();
  if (!summing_) sums_.begin_filling();
  issue(isa::Mmad{.dst = sums_address(),
                  .left = l0_address(Space::l0a),
                  .right = l0_address(Space::l0b),
                  .m = static_cast<std::uint32_t>(size.m),
                  .k = static_cast<std::uint32_t>(size.k),
                  .n = static_cast<std::uint32_t>(size.n),
                  .accumulate = summing_,
                  .dtype = rules_.dtype});
  l0_.end_emptying();
  summing_ = true;
}

LocalAddress CubePipeline::sums_address() const {
  return static_cast<LocalAddress>(sums_.buffer() * rules_.rows * rules_.columns * 4);
}

void CubePipeline::issue(const isa::Instruction& instruction, isa::Core::Where where) {
  core_.issue_after_work(instruction, rules_.scalar.instruction_cycles, where);
}

}  // namespace npusim::kernels
