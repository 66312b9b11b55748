// Random host programs with random kernels, which hold one race or none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "npu_model/isa/instruction.hpp"
#include "tests/host_rt/races/oracle.hpp"

namespace npusim::races {

// Programs touch this much shared data, and have this many zeroed slots to poll.
inline constexpr std::int64_t data_bytes = 192;
inline constexpr std::int64_t slots_bytes = 4096;
inline constexpr int stream_count = 3;

struct Places {
  DeviceAddress data{}, slots{}, sync_unit{};
};

struct HostStep {
  enum Kind : std::uint8_t {
    launch,
    device_copy,
    upload,
    download,
    blocking_upload,
    write,
    read,
    record,
    wait,
    synchronize_event,
    synchronize_stream,
    synchronize_all,
    replace_stream,
    pause
  };
  Kind kind = launch;
  int stream = 0;
  std::int64_t number = 0;  // of the event, or of cycles
  std::int64_t to = 0, from = 0, bytes = 0;
  std::vector<std::vector<isa::Instruction>> blocks;
};

struct RandomProgram {
  std::vector<HostStep> steps;
  std::optional<Between> race;
  bool blocks_wait = false;  // for each other, so each needs a core of its own
};

// Accesses that would race are left out, except perhaps for one of the wanted kind. So a checker
// that misses that one cannot pass by finding another.
RandomProgram random_program(std::uint32_t seed, const Places& places,
                             std::optional<Between> wanted);

}  // namespace npusim::races
