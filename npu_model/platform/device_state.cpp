#include "npu_model/platform/device_state.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "npu_model/chip/parameters.hpp"
#include "npu_model/host_footprint.hpp"
#include "npu_model/lone_simulation.hpp"
#include "npu_model/memory/mapped_pages.hpp"
#include "npu_model/tracing/chip_tracer.hpp"

namespace npusim {
namespace {

Chip validated(Chip chip, const DeviceOptions& options) {
  validate_chip(chip);
  // One choice may serve chips of several sizes, so it need only meet this one.
  const auto exists = [&](std::int64_t core) { return core >= 0 && core < chip.vector_cores; };
  if (!options.rtl_cores.empty() && std::ranges::none_of(options.rtl_cores, exists)) {
    fail("{} has vector cores 0 to {}, and none of them was chosen for RTL", chip.name,
         chip.vector_cores - 1);
  }
  return chip;
}

}  // namespace

Device::State::State(Chip its_chip, DeviceOptions its_options, MemorySocket* socket)
    : chip(validated(std::move(its_chip), its_options)),
      options(std::move(its_options)),
      memory(chip.memory_bytes()) {
  if (options.check) checker.emplace(chip, options, memory);
  if (options.by_line) profiler.emplace(chip);
  // SystemC cannot recover when memory runs out half way through building, so find out now.
  {
    const MappedPages trial(host_footprint(chip, options.timing_only).mapped_bytes);
  }
  socket != nullptr ? build(hosted.emplace(), socket) : build_own();
}

Device::State::~State() {
  if (environment_) environment_->observers.clear();
  if (own_) take_own_down();
}

void Device::State::build(Simulation& in, MemorySocket* socket) {
  environment_ = std::make_unique<Environment>(chip, options, memory, in);
  if (checker) environment_->observers.push_back(&*checker);
  if (profiler) environment_->observers.push_back(&*profiler);
  platform_ = std::make_unique<Platform>("chip", *environment_, programs, socket);
  platform_->control().on_task_end = [this](std::uint32_t stream) {
    if (on_task_end) on_task_end(stream);
  };
}

void Device::State::build_own() try {
  own_ = options.memory ? std::make_unique<OwnSimulation>() : std::make_unique<LoneSimulation>();
  own_->enter([this] {
    build(*own_, nullptr);
    own_->run_delta_cycle();
  });
} catch (...) {
  if (own_) take_own_down();
  throw;
}

void Device::State::take_own_down() {
  own_->enter([this] {
    try {
      if (platform_) platform_->reset();
    } catch (const std::exception& error) {
      log_error(error.what());
    }
    own_->end_threads();
    platform_.reset();
  });
  tracer_.reset();
  environment_.reset();
  own_.reset();
}

Environment& Device::State::environment() {
  if (!platform_) fail("the device could not be built anew; reset it again");
  return *environment_;
}

Platform& Device::State::platform() {
  environment();
  return *platform_;
}

// Nothing else returns another's model, with its open rows and timers, to its first state.
void Device::State::reset() {
  const bool has_run = !platform_ || environment_->clock.now() > 0;
  if (hosted || !options.memory || !has_run) {
    return simulation().enter([this] { platform_->reset(); });
  }
  if (own_) take_own_down();
  build_own();
  attach(sink_);
}

void Device::State::attach(TraceSink* to) {
  sink_ = to;
  if (!platform_) return;
  environment_->sink = to;
  ++environment_->attachments;
  std::erase(environment_->observers, tracer_.get());
  tracer_ = to != nullptr ? make_chip_tracer(*to, *environment_) : nullptr;
  if (tracer_) environment_->observers.push_back(tracer_.get());
}

}  // namespace npusim
