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
        vector_cores_(static_cast<std::uint32_t>(registers.read(Register::vector_cores))),
        cube_cores_(static_cast<std::uint32_t>(registers.read(Register::cube_cores))),
        ring_depth_(registers.read(Register::ring_depth)) {}

  Streams queued() { return static_cast<Streams>(registers_.read(Register::queued_streams)); }
  Streams ended() { return static_cast<Streams>(registers_.read(Register::ended_streams)); }

  // How many of a kernel's blocks the chip runs at a time.
  std::uint32_t places_for(const Task& task) const {
    return (task.needs & cube_units) != 0 ? cube_cores_ : vector_cores_;
  }

  Task take(std::uint32_t stream) {
    Task task;
    const abi::TaskDescriptor& descriptor = task.descriptor;
    const std::uint64_t entry = registers_.read(Register::tasks_done, stream) % ring_depth_;
    const std::uint64_t ring = registers_.read(Register::ring_base, stream);
    registers_.fetch(DeviceAddress{ring + entry * sizeof(descriptor)}, &task.descriptor,
                     sizeof(descriptor));
    registers_.write(Register::take, stream);
    if (descriptor.kind == abi::TaskKind::kernel) {
      task.needs = (descriptor.vector_program != abi::ProgramId{} ? vector_units : 0) |
                   (descriptor.cube_program != abi::ProgramId{} ? cube_units : 0);
      task.left = descriptor.blocks;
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
    const Cores vectors = free_cores(Register::free_vector_cores, on_vectors ? vector_cores_ : 0);
    const Cores cubes = free_cores(Register::free_cube_cores, on_cubes ? cube_cores_ : 0);
    const auto group_is_free = [&](std::uint32_t cube) {
      return holds(vectors, 2 * cube) &&
             holds(vectors, 2 * cube + task.descriptor.vector_ratio - 1);
    };
    const std::uint32_t before = task.left;
    for (std::uint32_t word = 0; word < words_for(places_for(task)); ++word) {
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
  std::uint32_t vector_cores_;
  std::uint32_t cube_cores_;
  std::uint64_t ring_depth_;
};

}  // namespace npusim::firmware
