#include "npu_model/replacements.hpp"

#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

constinit std::shared_ptr<const Firmware> default_firmware;
constinit std::shared_ptr<const MemoryModel> default_memory;
const char* own_rtl = nullptr;

}  // namespace

void replace_firmware(std::shared_ptr<const Firmware> firmware) {
  default_firmware = std::move(firmware);
}
void replace_memory(std::shared_ptr<const MemoryModel> memory) {
  default_memory = std::move(memory);
}
void name_own_rtl(const char* name) noexcept { own_rtl = name; }

std::shared_ptr<const Firmware> replaced_firmware() { return default_firmware; }
std::shared_ptr<const MemoryModel> replaced_memory() { return default_memory; }

std::string replaced_parts() {
  std::string parts;
  if (default_firmware) parts += "+" + default_firmware->name;
  if (default_memory) parts += "+" + default_memory->name;
  if (own_rtl != nullptr) parts += std::string("+") + own_rtl;
  return parts;
}

std::string chip_label(const Chip& chip) {
  return chip.name + replaced_parts() + "@" + parameter_hash(chip);
}

}  // namespace npusim
