// The register sequences that any scheduler needs, so that a policy only has to choose.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "npu_model/firmware/registers.hpp"

namespace npusim::firmware {

// Sets, with a bit for each member.
using Streams = std::uint32_t;
using Units = std::uint32_t;  // the engines, then all vector cores as one, and all cube cores

constexpr Units unit_of(Engine engine) { return 1U << static_cast<unsigned>(engine); }
inline constexpr Units vector_units = unit_of(Engine::events) << 1;
inline constexpr Units cube_units = vector_units << 1;

// Calls visit(index) for each member, the lowest first.
template <class Set>
constexpr void for_each_bit(Set set, const auto& visit) {
  for (; set != 0; set &= set - 1) visit(static_cast<std::uint32_t>(std::countr_zero(set)));
}

struct CoreCounts {
  std::uint32_t vector = 0;
  std::uint32_t cube = 0;
};

// A task that has been taken.
struct Task {
  abi::TaskDescriptor descriptor;
  Units needs = 0;
  std::uint32_t left = 0;  // blocks to launch, or 1 until an engine has it
};

class Driver {
 public:
  explicit Driver(Registers& registers)
      : registers_(registers),
        cores_{static_cast<std::uint32_t>(registers.read(Register::vector_cores)),
               static_cast<std::uint32_t>(registers.read(Register::cube_cores))},
        ring_depth_(registers.read(Register::ring_depth)) {}

  Streams queued() { return static_cast<Streams>(registers_.read(Register::queued_streams)); }
  Streams ended() { return static_cast<Streams>(registers_.read(Register::ended_streams)); }

  CoreCounts cores() const { return cores_; }
  // What a task would take of them; nothing unless it is a kernel.
  CoreCounts cores_for(const abi::TaskDescriptor& task) const {
    if (task.kind != abi::TaskKind::kernel) return {};
    const auto at_most = [&](std::uint32_t count) {
      return task.blocks < count ? task.blocks : count;
    };
    if (task.cube_program == abi::ProgramId{}) return {at_most(cores_.vector), 0};
    const std::uint32_t cubes = at_most(cores_.cube);
    return {task.vector_program == abi::ProgramId{} ? 0 : cubes * task.vector_ratio, cubes};
  }

  // Of the stream's task with this number, which the doorbell must have passed.
  abi::TaskDescriptor descriptor_of(std::uint32_t stream, std::uint64_t number) {
    abi::TaskDescriptor descriptor;
    const std::uint64_t ring = registers_.read(Register::ring_base, stream);
    registers_.fetch(DeviceAddress{ring + number % ring_depth_ * sizeof(descriptor)}, &descriptor,
                     sizeof(descriptor));
    return descriptor;
  }

  Task take(std::uint32_t stream) {
    Task task{descriptor_of(stream, registers_.read(Register::tasks_done, stream))};
    registers_.write(Register::take, stream);
    if (task.descriptor.kind == abi::TaskKind::kernel) {
      const CoreCounts cores = cores_for(task.descriptor);
      task.needs = (cores.vector > 0 ? vector_units : 0) | (cores.cube > 0 ? cube_units : 0);
      task.left = task.descriptor.blocks;
    } else {
      task.needs = unit_of(static_cast<Engine>(registers_.read(Register::engine, stream)));
      task.left = 1;
    }
    return task;
  }

  // Gives the task whatever is free of what it needs, and returns whether anything was.
  bool dispatch(std::uint32_t stream, Task& task) {
    if (task.descriptor.kind == abi::TaskKind::kernel) return launch_blocks(stream, task);
    if ((registers_.read(Register::free_engines) & task.needs) == 0) return false;
    registers_.write(Register::start, stream);
    task.left = 0;
    return true;
  }

  void retire(std::uint32_t stream) {
    registers_.write(Register::retire, stream);
    registers_.write(Register::interrupt);
  }

 private:
  static constexpr std::uint32_t word_cores = 64;
  using Cores = std::array<std::uint64_t, 1024 / word_cores>;

  static std::uint32_t words_for(std::uint32_t cores) {
    return (cores + word_cores - 1) / word_cores;
  }
  static bool holds(const Cores& cores, std::uint32_t core) {
    return (cores[core / word_cores] >> core % word_cores & 1) != 0;
  }

  Cores free_cores(Register which, std::uint32_t count) {
    Cores cores{};
    for (std::uint32_t word = 0; word < words_for(count); ++word)
      cores[word] = registers_.read(which, word);
    return cores;
  }

  // All reading comes first, so that the blocks leave one dispatch apart.
  bool launch_blocks(std::uint32_t stream, Task& task) {
    const bool on_vectors = (task.needs & vector_units) != 0;
    const bool on_cubes = (task.needs & cube_units) != 0;
    const Cores vectors = free_cores(Register::free_vector_cores, on_vectors ? cores_.vector : 0);
    const Cores cubes = free_cores(Register::free_cube_cores, on_cubes ? cores_.cube : 0);
    const auto group_is_free = [&](std::uint32_t cube) {
      return holds(vectors, 2 * cube) &&
             holds(vectors, 2 * cube + task.descriptor.vector_ratio - 1);
    };
    const std::uint32_t before = task.left;
    for (std::uint32_t word = 0; word < words_for(on_cubes ? cores_.cube : cores_.vector); ++word) {
      for_each_bit((on_cubes ? cubes : vectors)[word], [&](std::uint32_t bit) {
        const std::uint32_t core = word * word_cores + bit;
        if (task.left == 0 || (on_cubes && on_vectors && !group_is_free(core))) return;
        registers_.write(Register::launch, stream, core);
        --task.left;
      });
    }
    return task.left < before;
  }

  Registers& registers_;
  CoreCounts cores_;
  std::uint64_t ring_depth_;
};

}  // namespace npusim::firmware
