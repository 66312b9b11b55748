// Checks DMA copies and turns them into tasks.
#pragma once

#include <optional>
#include <span>

#include "host_rt/internal/context.hpp"

namespace npusim::host {

inline constexpr std::size_t max_batch_items = 4096;

// Nothing when there is nothing to move.
std::optional<Task> copy_task(Context& context, const Transfer& transfer);
std::optional<Task> batch_task(Context& context, std::span<const Transfer> transfers);

}  // namespace npusim::host
