#include "host_rt/acl/launch.hpp"

#include "host_rt/internal/arguments.hpp"
#include "host_rt/internal/context.hpp"
#include "kernels/ascendc/entry.hpp"
#include "kernels/kernel.hpp"

namespace npusim::acl {
namespace {

DeviceAddress sync_address(const Stream& stream) {
  return DeviceAddress{stream.state().context->device->read_register(abi::Register::sync_address)};
}

// Each name is a program of its own, and so has its own place in the instruction caches.
FoundCode code_named(const std::string& name, void (*run)(isa::Core&)) {
  static auto& binaries = *new std::map<std::pair<std::string, bool>, BinaryHandle>;
  const auto [entry, is_new] = binaries.try_emplace({name, run == ascendc::run_operator_block});
  if (is_new)
    entry->second = register_by_handle({.functions = {{name, 0, run, unstated_code_bytes}}});
  return find_code(entry->second, 0);
}

void submit(const Stream& stream, CompiledLaunch launch, void (*run)(isa::Core&),
            const Storage& arguments) {
  if (launch.blocks < 1 || launch.blocks > abi::max_blocks) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "it has {} blocks, and may have 1 to {}", launch.blocks,
           abi::max_blocks);
  }
  host::Context& context = *stream.state().context;
  const abi::TaskDescriptor descriptor{
      .blocks = static_cast<std::uint32_t>(launch.blocks),
      .vector_program = context.program(code_named(launch.info.name, run)),
      .arguments = arguments.address()};
  launch.uses.push_back(arguments);
  context.queues.submit(stream.index(),
                        {descriptor, std::move(launch.info), std::move(launch.uses)});
}

}  // namespace

void launch_operator(const Stream& stream, CompiledLaunch launch,
                     const std::vector<DeviceAddress>& buffers, std::span<const std::byte> tiling) {
  std::vector<host::Slot> slots{sync_address(stream)};
  slots.insert(slots.end(), buffers.begin(), buffers.end());
  slots.emplace_back(host::InlineData{tiling, std::ssize(tiling), true});
  host::ArgumentBuffer buffer(slots, host::ArgumentOrder::slots_first);
  const Storage on_device = stream.state().context->allocate_control(buffer.bytes());
  buffer.patch(on_device.address());
  on_device.write(0, buffer.bytes());
  submit(stream, std::move(launch), ascendc::run_operator_block, on_device);
}

}  // namespace npusim::acl

std::uint32_t npusim::ascendc::launch_kernel(KernelLaunch launch) noexcept {
  const std::string call = fmt::format("the launch of {}", launch.name);
  const int code = acl::Session::call(call, [&](acl::Session& session) {
    const Stream stream = session.stream(launch.stream);
    const std::vector<std::byte> bytes = launch_arguments(launch, acl::sync_address(stream));
    if (std::ssize(bytes) > host::max_argument_bytes) {
      acl::refuse(ACL_ERROR_RT_PARAM_INVALID, "its arguments take {} bytes, and the limit is {}",
                  bytes.size(), host::max_argument_bytes);
    }
    acl::submit(stream, {{launch.name}, launch.blocks}, run_launched_block,
                stream.state().context->allocate_control(bytes));
  });
  if (code != ACL_SUCCESS && !is_device_fault(static_cast<ErrorCode>(code))) {
    acl::Session::call(call,
                       [&](acl::Session& session) { session.count_as_fault(call + " failed"); });
  }
  return code;
}
