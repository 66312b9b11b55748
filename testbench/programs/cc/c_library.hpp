// The C library reports none of its loads and stores, so a kernel's calls to it go to hooks that
// do, or are refused. See compiler_hooks.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace npusim::cc {

inline constexpr std::string_view hook_declarations =
    "extern \"C\" { void* npusim_memmove(void*, const void*, decltype(sizeof 0)) noexcept; "
    "void* npusim_memcpy(void*, const void*, decltype(sizeof 0)) noexcept; "
    "void* npusim_memset(void*, int, decltype(sizeof 0)) noexcept; "
    "int npusim_memcmp(const void*, const void*, decltype(sizeof 0)) noexcept; } ";

// Empty for a name that has none.
std::string hook_for(std::string_view name);

// Throws if a function marked __aicore__ or __global__ would follow a pointer unseen.
void refuse_unhooked_calls(std::string_view text, std::span<const std::string_view> tokens);

}  // namespace npusim::cc
