// What tiling code asks about the chip.
#pragma once

#include <cstdint>

namespace fe {

struct PlatFormInfos {
  std::uint32_t GetCoreNum() const { return vector_cores; }

  std::uint32_t vector_cores = 0;
  std::uint32_t cube_cores = 0;
  std::uint64_t memory_bytes[7] = {};  // by CoreMemType
  int version = 0;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND910_93,
  ASCEND910_95,
  ASCEND950 = ASCEND910_95,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* chip) : chip_(*chip) {}

  std::uint32_t GetCoreNum() const { return chip_.vector_cores; }
  std::uint32_t GetCoreNumAiv() const { return chip_.vector_cores; }
  std::uint32_t GetCoreNumAic() const { return chip_.cube_cores; }
  void GetCoreMemSize(CoreMemType type, std::uint64_t& bytes) const {
    bytes = chip_.memory_bytes[static_cast<int>(type)];
  }
  std::uint32_t GetLibApiWorkSpaceSize() const { return 16 * 1024 * 1024; }
  SocVersion GetSocVersion() const { return static_cast<SocVersion>(chip_.version); }

 private:
  fe::PlatFormInfos chip_;
};

// For a program that tiles by itself: the chip that it runs on.
struct PlatformAscendCManager {
  static PlatformAscendC* GetInstance(const char* ignored_name = nullptr);
};

}  // namespace platform_ascendc
