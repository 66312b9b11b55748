// Parts of the chip that a user may bring: the firmware, and the memory behind L2.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "npu_model/chip/chip.hpp"

namespace npusim {

namespace firmware {
class Registers;
}
class MemorySocket;

struct Firmware {
  std::string name;
  // Called after each reset. It returns the interrupt handler.
  std::function<std::function<void()>(firmware::Registers&)> boot;
};

// A scheduler is built from the registers, and its `service()` is the interrupt handler.
template <class Scheduler>
std::shared_ptr<const Firmware> firmware_of(std::string name) {
  const auto boot = [](firmware::Registers& registers) {
    return std::bind_front(&Scheduler::service, std::make_shared<Scheduler>(registers));
  };
  return std::make_shared<const Firmware>(Firmware{std::move(name), boot});
}

// See `memory_of` in systemc/memory_socket.hpp.
struct MemoryModel {
  std::string name;
  // Builds SystemC modules and binds the socket to them. What it returns keeps them alive.
  std::function<std::shared_ptr<void>(MemorySocket&, const Chip&)> build;
};

// From now on these are the defaults of DeviceOptions, and so serve every command. Null brings the
// built-in part back. Call them before any thread simulates.
void replace_firmware(std::shared_ptr<const Firmware> firmware);
void replace_memory(std::shared_ptr<const MemoryModel> memory);

// npusim_add_rtl calls this before `main`.
void name_own_rtl(const char* name) noexcept;

std::shared_ptr<const Firmware> replaced_firmware();
std::shared_ptr<const MemoryModel> replaced_memory();
// The names of all three, each after a "+"; empty if none is replaced.
std::string replaced_parts();

// As results name their chip: "910b2@hash", or "910b2+dram@hash" with a part replaced.
std::string chip_label(const Chip& chip);

}  // namespace npusim
