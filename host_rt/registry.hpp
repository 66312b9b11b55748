// The process's device binaries, by stub name or by handle. Any thread may call these functions.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/uncertain_count.hpp"
#include "npu_model/isa/core.hpp"

namespace npusim {

// The vendor's codes. AI Core binaries run on cube cores, or on the only cores of a chip that has
// no separate ones.
enum class Magic : std::uint32_t { ai_core = 0x43554245, vector = 0x41415246, cube = 0x41494343 };

struct DeviceBinary {
  struct Function {
    std::string name;
    std::uint64_t key = 0;  // the tiling key that picks it
    isa::KernelFunction code;
    UncertainCount code_bytes = isa::default_code_bytes;
  };
  Magic magic = Magic::vector;
  std::vector<Function> functions;
  std::string metadata;  // text
};

enum class BinaryHandle : std::uint64_t {};

// What a launch looks up: a stub name, or a handle whose variant the tiling key picks.
using CodeReference = std::variant<std::string, BinaryHandle>;

// Registers the binary, its metadata, and its one function of that name under the stub name. When
// a step fails, the earlier ones are undone. Repeating a registration changes nothing and returns
// the first one's handle; a stub name that another function has is refused.
BinaryHandle register_by_name(const std::string& stub, DeviceBinary binary,
                              std::string_view function);

// Registers variants with distinct keys. Such a binary has no metadata.
BinaryHandle register_by_handle(DeviceBinary binary);

// Frees its stub name too. Tasks that are already queued still run.
void unregister_binary(BinaryHandle handle);

std::vector<BinaryHandle> registered_binaries();

// A line for each kernel that executors can launch, in order of name: the name, "stock" or
// "registered", and the tiling keys. Which kernels have run makes no difference to it.
std::string describe_registered_kernels();

struct FoundCode {
  std::shared_ptr<const DeviceBinary> binary;
  std::size_t function = 0;
};

// These throw for a stub name, handle or key that is not registered.
std::shared_ptr<const DeviceBinary> find_binary(const CodeReference& reference);
FoundCode find_code(const CodeReference& reference, std::uint64_t tiling_key);

}  // namespace npusim
