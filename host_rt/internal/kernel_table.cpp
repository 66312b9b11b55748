#include "host_rt/kernel_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "host_rt/internal/kernel_entry.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace {

struct KernelTable {
  std::mutex mutex;
  // Operators' own kernels enter when they are first used.
  std::map<std::string, std::shared_ptr<const host::KernelEntry>> entries;
  const Operator* newest_operator = nullptr;  // when they did
};

KernelTable& table() {
  static KernelTable instance;
  return instance;
}

std::map<std::string, const Kernel*> operator_kernels() {
  std::map<std::string, const Kernel*> kernels;
  for (const Operator* declared : all_operators()) {
    for (const Kernel& kernel : declared->kernels) kernels[kernel.name] = &kernel;
  }
  return kernels;
}

[[noreturn]] void fail_unknown(const std::string& name) {
  std::vector<std::string> known;
  for (const auto& [other, entry] : table().entries) known.push_back(other);
  for (const auto& [other, kernel] : operator_kernels()) known.push_back(other);
  fail(ErrorCode::operator_invalid, "no kernel is named '{}'{}", name, suggestion(name, known));
}

}  // namespace

namespace host {

KernelEntry::KernelEntry(Kernel described, KernelInterface extras)
    : kernel(std::move(described)), interface(std::move(extras)) {
  if (kernel.name.empty()) fail("a kernel needs a name");
  if (!kernel.tile && !interface.tile) fail("kernel {} has no tiling function", kernel.name);
  if (kernel.variants.empty() == interface.code.empty()) {
    fail("kernel {} needs either variants or registered code", kernel.name);
  }
  for (const Descriptor& declared : interface.operands) validate(declared);
  register_half(Magic::cube, &KernelVariant::cube);
  register_half(Magic::vector, &KernelVariant::vector);
  validate_code();
}

void KernelEntry::register_half(Magic magic, isa::KernelFunction KernelVariant::* half) {
  DeviceBinary binary{.magic = magic};
  for (const KernelVariant& variant : kernel.variants) {
    if (!(variant.*half)) continue;
    const bool has_own_size = variant.code_bytes.nominal != 0;
    binary.functions.push_back({kernel.name, variant.key, variant.*half,
                                has_own_size ? variant.code_bytes : kernel.code_bytes});
  }
  if (binary.functions.empty()) return;
  if (binary.functions.size() != kernel.variants.size()) {
    fail("all variants of kernel {} must run on the same kinds of core", kernel.name);
  }
  const BinaryHandle handle = register_by_handle(std::move(binary));
  owned_.emplace_back(new BinaryHandle(handle), [](const BinaryHandle* owned) {
    unregister_binary(*owned);
    delete owned;
  });
  interface.code.emplace_back(handle);
}

void KernelEntry::validate_code() {
  if (interface.code.empty()) fail("the variants of kernel {} have no functions", kernel.name);
  int vector_halves = 0;
  for (const CodeReference& reference : interface.code) {
    const std::shared_ptr<const DeviceBinary> binary = find_binary(reference);
    for (const DeviceBinary::Function& function : binary->functions)
      tiling_keys.insert(function.key);
    magic_ = binary->magic;
    vector_halves += magic_ == Magic::vector ? 1 : 0;
  }
  if (interface.code.size() == 1) return;
  if (!is_mixed() || vector_halves != 1) {
    fail("mixed kernel {} needs one cube half and one vector half", kernel.name);
  }
  if (kernel.vector_ratio != 1 && kernel.vector_ratio != 2) {
    fail("mixed kernel {} has a vector_ratio of {}, which must be 1 or 2", kernel.name,
         kernel.vector_ratio);
  }
}

std::int64_t KernelEntry::leading_cores(const Chip& chip) const {
  if (!is_mixed() && core_kind(magic_, chip) == isa::CoreKind::vector) return chip.vector_cores;
  // Group i is cube core i, and vector cores 2i and 2i + 1.
  const std::int64_t groups = (chip.vector_cores + 2 - kernel.vector_ratio) / 2;
  const std::int64_t cores = is_mixed() ? std::min(chip.cube_cores, groups) : chip.cube_cores;
  if (cores == 0) {
    fail(ErrorCode::not_supported, "kernel {} needs a separate cube core{}, which {} lacks",
         kernel.name, is_mixed() ? " with its vector cores" : "", chip.name);
  }
  return cores;
}

isa::CoreKind core_kind(Magic magic, const Chip& chip) {
  const bool cube = magic == Magic::cube || (magic == Magic::ai_core && chip.cube_cores > 0);
  return cube ? isa::CoreKind::cube : isa::CoreKind::vector;
}

std::shared_ptr<const KernelEntry> find_kernel(const std::string& name) {
  const std::scoped_lock lock(table().mutex);
  auto& entries = table().entries;
  // A new operator may have replaced one whose kernel has been used.
  const Operator* newest = all_operators().back();
  if (std::exchange(table().newest_operator, newest) != newest) {
    std::erase_if(entries, [](const auto& entry) { return entry.second->stock; });
  }
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  const Kernel* own = operator_kernels()[name];
  if (own == nullptr) fail_unknown(name);
  auto entry = std::make_shared<KernelEntry>(*own, KernelInterface{});
  entry->stock = true;
  return entries[name] = std::move(entry);
}

}  // namespace host

void register_kernel(Kernel kernel, KernelInterface interface) {
  auto entry = std::make_shared<const host::KernelEntry>(std::move(kernel), std::move(interface));
  const std::scoped_lock lock(table().mutex);
  table().entries[entry->kernel.name] = entry;
}

void unregister_kernel(const std::string& name) {
  const std::scoped_lock lock(table().mutex);
  table().entries.erase(name);
}

std::string describe_registered_kernels() {
  std::map<std::string, std::string> lines;
  for (const auto& [name, kernel] : operator_kernels()) {
    std::set<std::uint64_t> keys;
    for (const KernelVariant& variant : kernel->variants) keys.insert(variant.key);
    lines[name] = fmt::format("stock {}", fmt::join(keys, ","));
  }
  const std::scoped_lock lock(table().mutex);
  for (const auto& [name, entry] : table().entries) {
    if (!entry->stock)
      lines[name] = fmt::format("registered {}", fmt::join(entry->tiling_keys, ","));
  }
  std::string text;
  for (const auto& [name, line] : lines) text += fmt::format("{} {}\n", name, line);
  return text;
}

}  // namespace npusim
