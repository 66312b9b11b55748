// The kinds of core, their pipes and their buffers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace npusim::isa {

enum class CoreKind : std::uint8_t { vector, cube };

// A vector core has the first four pipes. A cube core has all but `vector`.
enum class Pipe : std::uint8_t { scalar, mte2, vector, mte3, mte1, cube, fix };
inline constexpr std::size_t pipe_count = 7;
inline constexpr std::array<Pipe, pipe_count> all_pipes{
    Pipe::scalar, Pipe::mte2, Pipe::vector, Pipe::mte3, Pipe::mte1, Pipe::cube, Pipe::fix};

constexpr std::size_t index_of(Pipe pipe) { return static_cast<std::size_t>(pipe); }

constexpr bool has_pipe(CoreKind kind, Pipe pipe) {
  return kind == CoreKind::vector ? pipe <= Pipe::mte3 : pipe != Pipe::vector;
}

constexpr std::string_view pipe_name(Pipe pipe) {
  constexpr std::array<std::string_view, pipe_count> names{"SCALAR", "MTE2", "VECTOR", "MTE3",
                                                           "MTE1",   "CUBE", "FIXP"};
  return names.at(index_of(pipe));
}

// Every instruction has an `opcode()`: its name in reports and traces, and the pipe that runs it.
struct Opcode {
  constexpr Opcode(std::string_view its_name, Pipe its_pipe) : name(its_name), pipe(its_pipe) {}
  std::string_view name;
  Pipe pipe;
};

constexpr std::string_view core_kind_name(CoreKind kind) {
  return kind == CoreKind::vector ? "vector" : "cube";
}

// Device memory, the vector core's unified buffer, and the cube core's four buffers.
enum class Space : std::uint8_t { gm, ub, l1, l0a, l0b, l0c };
inline constexpr std::size_t space_count = 6;

constexpr std::string_view space_name(Space space) {
  constexpr std::array<std::string_view, space_count> names{"GM", "UB", "L1", "L0A", "L0B", "L0C"};
  return names.at(static_cast<std::size_t>(space));
}

// The buffer that Load fills and Store drains.
constexpr Space staging_buffer(CoreKind kind) {
  return kind == CoreKind::vector ? Space::ub : Space::l1;
}

// A byte offset into one of a core's buffers.
using LocalAddress = std::uint32_t;

// Buffers are accessed in data blocks, and a vector instruction handles eight in one repeat.
inline constexpr std::int64_t block_bytes = 32;
inline constexpr std::int64_t blocks_per_repeat = 8;
inline constexpr std::int64_t repeat_bytes = block_bytes * blocks_per_repeat;
inline constexpr std::int64_t max_repeats = 255;

}  // namespace npusim::isa
