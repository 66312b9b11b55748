#include "host_rt/internal/copies.hpp"

#include "host_rt/internal/allocation.hpp"
#include "host_rt/internal/extent.hpp"

namespace npusim::host {
namespace {

std::string direction(const Transfer& transfer) {
  const bool to_device = transfer.dst.placement() == Placement::device;
  if (transfer.src.placement() == Placement::host) return to_device ? "Upload" : "HostCopy";
  return to_device ? "DeviceCopy" : "Download";
}

// Throws for a copy that cannot be made.
bool moves_bytes(const Context& context, const Transfer& transfer) {
  const std::int64_t bytes = transfer.src.bytes();
  if (bytes == 0) return false;
  if (!transfer.dst) fail("a copy of {} bytes has no destination", bytes);
  if (bytes > transfer.dst.bytes()) {
    fail(ErrorCode::runtime_parameter_invalid, "a copy of {} bytes exceeds its destination of {}",
         bytes, transfer.dst.bytes());
  }
  context.check_reachable(transfer.dst);
  context.check_reachable(transfer.src);
  const Extent to = extent_of(transfer.dst.slice(0, bytes));
  const Extent from = extent_of(transfer.src);
  if (to == from) return false;
  if (to.overlaps(from)) fail("the source and the destination of a copy overlap");
  return true;
}

// The storage as the DMA engine sees it: host memory is mapped for as long as the result lives.
Storage dma_view(Context& context, const Storage& storage) {
  if (storage.placement() == Placement::device) return storage;
  std::byte* const data = storage.allocation()->data ? storage.host_bytes().data() : nullptr;
  Device& device = *context.device;
  const DeviceAddress address = device.memory().map_host(data, storage.bytes());
  return context.tensor_heap->adopt(
      address, storage.bytes(), Contents::tensor,
      [&device, address, storage] { device.memory().unmap(address); });
}

abi::CopyItem add_item(Context& context, const Transfer& transfer, Task& task) {
  const std::int64_t bytes = transfer.src.bytes();
  const Storage dst = dma_view(context, transfer.dst.slice(0, bytes));
  const Storage src = dma_view(context, transfer.src);
  task.uses.insert(task.uses.end(), {dst, src});
  task.info.name = direction(transfer);
  return {dst.address(), src.address(), static_cast<std::uint64_t>(bytes)};
}

void check_batch_direction(const Transfer& transfer, const Task& so_far) {
  if (transfer.dst.placement() == transfer.src.placement() ||
      (!so_far.uses.empty() && so_far.info.name != direction(transfer))) {
    fail("a batch holds only uploads or only downloads");
  }
}

}  // namespace

std::optional<Task> copy_task(Context& context, const Transfer& transfer) {
  if (!moves_bytes(context, transfer)) return std::nullopt;
  Task task{.descriptor = {.kind = abi::TaskKind::copy}};
  task.descriptor.copy = add_item(context, transfer, task);
  return task;
}

std::optional<Task> batch_task(Context& context, std::span<const Transfer> transfers) {
  if (!context.chip().link_batched_copies) {
    fail(ErrorCode::not_supported, "{} cannot batch copies", context.chip().name);
  }
  if (transfers.empty()) fail("a batch needs at least one copy");
  if (transfers.size() > max_batch_items) {
    fail(ErrorCode::runtime_parameter_invalid, "a batch of {} copies exceeds the limit of {}",
         transfers.size(), max_batch_items);
  }
  Task task{.descriptor = {.kind = abi::TaskKind::batched_copy}};
  std::vector<abi::CopyItem> items;
  for (std::size_t index = 0; index < transfers.size(); ++index) {
    try {
      if (!moves_bytes(context, transfers[index])) continue;
      check_batch_direction(transfers[index], task);
      items.push_back(add_item(context, transfers[index], task));
    } catch (const Error& error) {
      fail("item {} of the batch: {}", index, error.what());
    }
  }
  if (items.empty()) return std::nullopt;
  const Storage list = context.allocate_control(std::as_bytes(std::span(items)));
  task.descriptor.copy = {.src = list.address(), .bytes = static_cast<std::uint64_t>(list.bytes())};
  task.uses.push_back(list);
  return task;
}

}  // namespace npusim::host
