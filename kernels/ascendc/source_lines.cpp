#include "kernels/ascendc/source_lines.hpp"

#include <backtrace.h>
#include <dlfcn.h>

#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

namespace npusim::ascendc {
namespace {

constexpr isa::Where unknown_line{"(a file without line numbers)", 0};

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

backtrace_state* const debug_information =
    backtrace_create_state(nullptr, 1, ignore_error, nullptr);

// One address for each name, so that lines can be told apart by it.
const char* kept_name(const char* file) {
  static std::mutex mutex;
  static auto& names = *new std::set<std::string>;  // reports are written as the program exits
  const std::scoped_lock lock(mutex);
  return names.emplace(file).first->c_str();
}

// Inlined functions come first, from the innermost on.
isa::Where line_at(std::uintptr_t code) {
  const auto take = [](void* found, std::uintptr_t, const char* file, int line, const char*) {
    if (file == nullptr || line == 0) return 0;
    const std::string_view name = file;
    if (name.starts_with(recorded_header_folder) || name.find("/include/c++/") != name.npos)
      return 0;
    *static_cast<isa::Where*>(found) = {kept_name(file), static_cast<std::uint32_t>(line)};
    return 1;
  };
  isa::Where found = unknown_line;
  backtrace_pcinfo(debug_information, code, take, ignore_error, &found);
  return found;
}

bool is_in_this_library(std::uintptr_t code) {
  Dl_info own{};
  Dl_info other{};
  dladdr(reinterpret_cast<void*>(&is_in_this_library), &own);
  dladdr(reinterpret_cast<void*>(code), &other);  // NOLINT(performance-no-int-to-ptr)
  return own.dli_fbase == other.dli_fbase;
}

}  // namespace

isa::Where line_before(const void* return_address) {
  static auto& known = *new std::unordered_map<const void*, isa::Where>;
  const auto [entry, is_new] = known.try_emplace(return_address);
  if (is_new) entry->second = line_at(reinterpret_cast<std::uintptr_t>(return_address) - 1);
  return entry->second;
}

isa::Where first_line_among(std::span<const std::uintptr_t> code_addresses) {
  for (const std::uintptr_t code : code_addresses) {
    if (is_in_this_library(code)) continue;
    if (const isa::Where found = line_at(code); found.line() != 0) return found;
  }
  return unknown_line;
}

std::size_t trace_stack(std::span<std::uintptr_t> code_addresses) {
  std::span<std::uintptr_t> left = code_addresses;
  const auto take = [](void* data, std::uintptr_t code) {
    auto& room = *static_cast<std::span<std::uintptr_t>*>(data);
    room.front() = code;
    room = room.subspan(1);
    return room.empty() ? 1 : 0;
  };
  backtrace_simple(debug_information, 0, take, ignore_error, &left);
  return code_addresses.size() - left.size();
}

}  // namespace npusim::ascendc
