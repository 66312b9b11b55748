#include "kernels/ascendc/events.hpp"

#include "kernels/ascendc/block.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {

isa::Flag Events::lowest_free(std::string_view call, isa::Pipe from, isa::Pipe to) const {
  const std::int64_t usable = block_.core.chip().sync_flag_ids;
  for (std::int64_t id = 0; id < usable; ++id) {
    const isa::Flag flag{from, to, static_cast<std::uint8_t>(id)};
    if (!states_.at(index_of(flag)).taken) return flag;
  }
  block_.refuse(call,
                "all {} event ids from {} to {} are taken: the queues of one position may have "
                "only that many buffers",
                usable, isa::pipe_name(from), isa::pipe_name(to));
}

isa::Flag Events::take(std::string_view call, isa::Pipe from, isa::Pipe to) {
  const isa::Flag flag = lowest_free(call, from, to);
  state_of(flag).taken = true;
  return flag;
}

void Events::set(std::string_view call, const isa::Flag& flag) {
  State& state = state_of(flag);
  if (++state.sets_ahead > 1) {
    block_.refuse(call, "the flag {}->{} id {} is set twice, with no wait since {}",
                  isa::pipe_name(flag.from), isa::pipe_name(flag.to), flag.id,
                  describe(state.last_set));
  }
  state.last_set = block_.where;
  block_.set_flag(flag);
}

void Events::wait(const isa::Flag& flag) {
  --state_of(flag).sets_ahead;
  block_.wait_flag(flag);
}

}  // namespace npusim::ascendc
