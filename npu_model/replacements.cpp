#include "npu_model/replacements.hpp"

#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

constinit std::shared_ptr<const Firmware> default_firmware;
constinit std::shared_ptr<const MemoryModel> default_memory;

}  // namespace

void replace_firmware(std::shared_ptr<const Firmware> firmware) {
  default_firmware = std::move(firmware);
}
void replace_memory(std::shared_ptr<const MemoryModel> memory) {
  default_memory = std::move(memory);
}

std::shared_ptr<const Firmware> replaced_firmware() { return default_firmware; }
std::shared_ptr<const MemoryModel> replaced_memory() { return default_memory; }

std::string chip_label(const Chip& chip) {
  std::string label = chip.name;
  if (default_firmware) label += "+" + default_firmware->name;
  if (default_memory) label += "+" + default_memory->name;
  return label + "@" + parameter_hash(chip);
}

}  // namespace npusim
