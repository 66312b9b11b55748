#include "host_rt/registry.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/error.hpp"

namespace npusim {
namespace {

struct Stub {
  BinaryHandle handle{};
  std::size_t function = 0;
};

struct Tables {
  std::mutex mutex;
  std::uint64_t handles_given = 0;
  std::map<BinaryHandle, std::shared_ptr<const DeviceBinary>> binaries;
  std::map<std::string, Stub> stubs;

  BinaryHandle add(DeviceBinary binary) {
    const BinaryHandle handle{++handles_given};
    binaries.emplace(handle, std::make_shared<const DeviceBinary>(std::move(binary)));
    return handle;
  }

  const Stub& stub(const std::string& name) const {
    const auto found = stubs.find(name);
    if (found == stubs.end()) fail("no function is registered under the stub name '{}'", name);
    return found->second;
  }

  const std::shared_ptr<const DeviceBinary>& binary(const CodeReference& reference) const {
    const auto* name = std::get_if<std::string>(&reference);
    const BinaryHandle handle = name ? stub(*name).handle : std::get<BinaryHandle>(reference);
    const auto found = binaries.find(handle);
    if (found == binaries.end()) {
      fail("no binary is registered under the handle {}", static_cast<std::uint64_t>(handle));
    }
    return found->second;
  }
};

// Never destroyed, so that other static objects may unregister as they go.
Tables& tables() {
  static Tables& instance = *new Tables;
  return instance;
}

void validate_binary(const DeviceBinary& binary) {
  const Magic magic = binary.magic;
  if (magic != Magic::ai_core && magic != Magic::vector && magic != Magic::cube) {
    fail("the magic {:#x} is not that of an AI Core, vector or cube binary",
         static_cast<std::uint32_t>(magic));
  }
  if (binary.functions.empty()) fail("a binary needs at least one function");
  for (const DeviceBinary::Function& function : binary.functions) {
    if (!function.code) fail("function '{}' has no code", function.name);
    for (const std::int64_t bytes : {function.code_bytes.least, function.code_bytes.most}) {
      if (bytes >= 1 && bytes <= isa::max_code_bytes) continue;
      fail("function '{}' has a code_bytes of {}, which must be from 1 to {}", function.name, bytes,
           isa::max_code_bytes);
    }
  }
}

}  // namespace

// Every check comes before the first change, which leaves a failure nothing to undo.
BinaryHandle register_by_name(const std::string& stub, DeviceBinary binary,
                              std::string_view function) {
  validate_binary(binary);
  if (binary.metadata.find('\0') != std::string::npos) {
    fail("the metadata of '{}' must be text, and has a zero byte", stub);
  }
  if (stub.empty()) fail("a stub name cannot be empty");
  const auto named = std::ranges::find(binary.functions, function, &DeviceBinary::Function::name);
  if (named == binary.functions.end()) fail("the binary has no function '{}'", function);
  const auto index = static_cast<std::size_t>(named - binary.functions.begin());

  const std::scoped_lock lock(tables().mutex);
  if (const auto taken = tables().stubs.find(stub); taken != tables().stubs.end()) {
    const DeviceBinary& first = *tables().binary(stub);
    const std::string& holder = first.functions[taken->second.function].name;
    if (holder != function || first.magic != binary.magic || first.metadata != binary.metadata) {
      fail("the stub name '{}' is taken, by '{}' of another binary", stub, holder);
    }
    return taken->second.handle;
  }
  const BinaryHandle handle = tables().add(std::move(binary));
  tables().stubs.emplace(stub, Stub{handle, index});
  return handle;
}

BinaryHandle register_by_handle(DeviceBinary binary) {
  validate_binary(binary);
  if (!binary.metadata.empty()) fail("a binary that is registered by handle takes no metadata");
  std::set<std::uint64_t> keys;
  for (const DeviceBinary::Function& function : binary.functions) {
    if (!keys.insert(function.key).second) {
      fail("two variants of '{}' have the tiling key {}", function.name, function.key);
    }
  }
  const std::scoped_lock lock(tables().mutex);
  return tables().add(std::move(binary));
}

void unregister_binary(BinaryHandle handle) {
  const std::scoped_lock lock(tables().mutex);
  tables().binaries.erase(handle);
  std::erase_if(tables().stubs, [&](const auto& stub) { return stub.second.handle == handle; });
}

std::vector<BinaryHandle> registered_binaries() {
  const std::scoped_lock lock(tables().mutex);
  std::vector<BinaryHandle> handles;
  for (const auto& [handle, binary] : tables().binaries) handles.push_back(handle);
  return handles;
}

std::shared_ptr<const DeviceBinary> find_binary(const CodeReference& reference) {
  const std::scoped_lock lock(tables().mutex);
  return tables().binary(reference);
}

FoundCode find_code(const CodeReference& reference, std::uint64_t tiling_key) {
  const std::scoped_lock lock(tables().mutex);
  const std::shared_ptr<const DeviceBinary>& binary = tables().binary(reference);
  if (const auto* name = std::get_if<std::string>(&reference)) {
    return {binary, tables().stub(*name).function};
  }
  const auto& functions = binary->functions;
  const auto variant = std::ranges::find(functions, tiling_key, &DeviceBinary::Function::key);
  if (variant == functions.end()) {
    fail("'{}' has no variant for the tiling key {}", functions.front().name, tiling_key);
  }
  return {binary, static_cast<std::size_t>(variant - functions.begin())};
}

}  // namespace npusim
