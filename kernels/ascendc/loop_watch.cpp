#include "kernels/ascendc/loop_watch.hpp"

#include <bit>
#include <cstring>

namespace npusim::ascendc {
namespace {

// The buffer and the other cores are no part of the state, so they get this long to change it.
constexpr std::int64_t least_steps = 512;
constexpr std::int64_t least_polling_steps = 16384;

}  // namespace

bool LoopWatch::is_stuck(std::span<const std::byte> stack, double patience) {
  ++steps_;
  if (static_cast<double>(steps_ - kept_at_) >=
          patience * (polls_ ? least_polling_steps : least_steps) &&
      !changed_ && stack.size() == kept_stack_.size() && read_ == kept_reads_ &&
      std::memcmp(stack.data(), kept_stack_.data(), stack.size()) == 0) {
    return true;
  }
  if (steps_ >= least_steps && std::has_single_bit(static_cast<std::uint64_t>(steps_))) {
    kept_at_ = steps_;
    kept_stack_.assign(stack.begin(), stack.end());
    kept_reads_ = read_;
    changed_ = polls_ = false;
  }
  return false;
}

}  // namespace npusim::ascendc
