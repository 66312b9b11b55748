// The control processor's view of the chip. docs/firmware.md gives the protocol and the costs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "npu_model/abi.hpp"

namespace npusim::firmware {

// What runs a task that is no kernel. Each but the last takes one task at a time.
enum class Engine : std::uint8_t { upload, download, device_copy, ai_cpu, events };

// X(name, what its index counts)
// clang-format off
#define NPUSIM_FIRMWARE_REGISTERS(X)                                                               \
  /* To read. */                                                                                   \
  X(vector_cores, none)                                                                            \
  X(cube_cores, none)                                                                              \
  X(ring_depth, none)                                                                              \
  X(cycle, none)                                                                                   \
  X(queued_streams, none)     /* a bit for each stream whose next task can be taken */             \
  X(ended_streams, none)      /* a bit for each stream whose task can be retired */                \
  X(free_engines, none)       /* a bit for each Engine */                                          \
  X(free_vector_cores, word)  /* a bit for each core, 64 to a word */                              \
  X(free_cube_cores, word)                                                                         \
  X(event, event)             /* its value */                                                      \
  X(ring_base, stream)                                                                             \
  X(doorbell, stream)         /* as far as it has arrived */                                       \
  X(tasks_done, stream)                                                                            \
  X(priority, stream)                                                                              \
  X(engine, stream)           /* the Engine that the task which was taken needs */                 \
  X(work_cycles, stream)      /* how long that task held cores or an engine, or was blocked */     \
  /* To write. Only `launch` takes a value. */                                                     \
  X(take, stream)             /* latches the descriptor at tasks_done */                           \
  X(launch, stream)           /* the next block goes to this core; a mixed one, to this group */   \
  X(start, stream)            /* hands a task that is no kernel to its engine */                   \
  X(retire, stream)           /* adds 1 to tasks_done */                                           \
  X(interrupt, none)          /* calls the host */
// clang-format on

enum class Register : std::uint8_t {
#define NPUSIM_FIRMWARE_REGISTER(name, index) name,
  NPUSIM_FIRMWARE_REGISTERS(NPUSIM_FIRMWARE_REGISTER)
#undef NPUSIM_FIRMWARE_REGISTER
};

// Each call takes the processor's time, and the chip runs on meanwhile. After a fault or a reset,
// a call does not return, and no destructor runs.
class Registers {
 public:
  std::uint64_t read(Register which, std::uint32_t index = 0) { return load(which, index); }
  void write(Register which, std::uint32_t index = 0, std::uint32_t value = 0) {
    store(which, index, value);
  }
  // Reads device memory.
  virtual void fetch(DeviceAddress address, void* out, std::size_t bytes) = 0;
  // The firmware's own code runs on the host, so it states its work: one step for each task that
  // it weighs, say.
  virtual void decide(std::uint32_t steps) = 0;

 protected:
  ~Registers() = default;

 private:
  virtual std::uint64_t load(Register which, std::uint32_t index) = 0;
  virtual void store(Register which, std::uint32_t index, std::uint32_t value) = 0;
};

}  // namespace npusim::firmware
