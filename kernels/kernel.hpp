// What a kernel gives the runtime: its host tiling, its device programs and its launch needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/launch_mode.hpp"
#include "kernels/op.hpp"
#include "kernels/uncertain_count.hpp"
#include "npu_model/chip/chip.hpp"
#include "npu_model/isa/core.hpp"

namespace npusim {

// Tiling never sees an address, so it can be reused for any operands of the same shapes. It is
// never asked for a result without elements.
struct TilingRequest {
  const Op& op;
  DType dtype;  // of the first input
  const Chip& chip;
  std::int64_t cores;  // that the launch may use, of the kind that leads it
  LaunchMode mode = LaunchMode::eager;
};

// What runs an operator. Away from the cores, all but `strategy` of a tiling is ignored.
enum class Route : std::uint8_t {
  cores,
  dma,     // for a plain copy
  ai_cpu,  // for an operator whose result is a view of its first input, perhaps as another type
};

struct Tiling {
  std::uint64_t key = 0;  // picks the variant
  std::int64_t blocks = 1;
  std::vector<std::byte> data;  // the kernel's plain struct
  std::vector<std::int64_t> workspace_bytes;
  // For reports only.
  std::string strategy;
  Dims tile_shape;
  std::string remark;  // why this way is slow, as a clause that `explain` quotes

  Route route = Route::cores;
  // What reports give as the key, where one variant passes it on to compiled code.
  std::optional<std::uint64_t> reported_key;
};

// Of a kernel that states none, with the range of the vendor's Cast.
inline constexpr UncertainCount unstated_code_bytes{"unstated code", isa::default_code_bytes,
                                                    2 * kib, 6 * kib, Origin::assumed};

// A variant with both functions is mixed.
struct KernelVariant {
  std::uint64_t key = 0;
  isa::KernelFunction vector;
  isa::KernelFunction cube;
  UncertainCount code_bytes = 0;  // if not the kernel's
};

// The slots of the argument buffer are: the sync address if `hardware_sync`; inputs, the output
// and workspaces; the tiling data's address; the overflow flag's if `reports_overflow` (0 when
// the caller gave none).
struct Kernel {
  std::string name;
  std::function<Tiling(const TilingRequest&)> tile;
  std::vector<KernelVariant> variants;
  std::int64_t max_tiling_bytes = 0;
  int vector_ratio = 0;           // mixed kernels: vector cores for each cube core
  bool hardware_sync = false;     // meets other cores through the sync unit
  bool soft_sync = false;         // meets them through its last workspace, which starts zeroed
  bool atomic_clean = false;      // adds into its output, which a task before it zeroes
  bool reports_overflow = false;  // writes a uint32 1 to the overflow flag
  bool clean_workspace = false;   // adds into its first workspace, which is zeroed likewise
  // The code that a block runs through, and so must fetch when it is cold.
  UncertainCount code_bytes = unstated_code_bytes;
};

// The name of the kernel that runs the operator.
std::string kernel_name(const Op& op);

// Every kernel that ships.
const std::vector<Kernel>& stock_kernels();

}  // namespace npusim
