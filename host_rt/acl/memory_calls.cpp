// AscendCL's calls for memory. A device pointer is the device's own address.
#include <algorithm>
#include <bit>

#include "host_rt/acl/session.hpp"

using npusim::Placement;
using npusim::Storage;
using npusim::acl::refuse;
using npusim::acl::required;
using npusim::acl::Session;

namespace {

std::int64_t checked_size(std::size_t bytes) {
  if (bytes == 0) refuse(ACL_ERROR_INVALID_PARAM, "the size is 0");
  if (bytes > 1ULL << 48) refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "no memory has {} bytes", bytes);
  return static_cast<std::int64_t>(bytes);
}

Storage take_allocation(Session& session, void* pointer, Placement placement, const char* maker) {
  required(static_cast<char*>(pointer), "the pointer");
  const auto found = session.allocations.find(std::bit_cast<std::uintptr_t>(pointer));
  if (found == session.allocations.end() || found->second.placement() != placement) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "{} is not from {}, or is already freed", pointer, maker);
  }
  return std::move(session.allocations.extract(found).mapped());
}

Storage side_of_copy(const Session& session, const void* pointer, std::size_t bytes,
                     std::string_view name, std::optional<Placement> stated) {
  auto* data = const_cast<std::byte*>(&required(static_cast<const std::byte*>(pointer), name));
  const Storage side = session.find_storage(pointer).value_or(Storage::borrow({data, bytes}));
  if (stated && side.placement() != stated) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "{} is on the {}, and the kind of copy says otherwise", name,
           side.placement() == Placement::host ? "host" : "device");
  }
  if (std::cmp_greater(bytes, side.bytes())) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "{} bytes pass the end of {}'s allocation by {}", bytes,
           name, bytes - side.bytes());
  }
  return side.slice(0, static_cast<std::int64_t>(bytes));
}

void require_room(std::size_t dst_bytes, std::size_t bytes) {
  if (bytes > dst_bytes) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "{} bytes exceed the destination's {}", bytes, dst_bytes);
  }
}

npusim::Transfer transfer_of(const Session& session, void* dst, std::size_t dst_bytes,
                             const void* src, std::size_t bytes, aclrtMemcpyKind kind) {
  if (bytes == 0) return {};
  const auto code = static_cast<unsigned>(kind);
  if (code > ACL_MEMCPY_DEFAULT) refuse(ACL_ERROR_INVALID_PARAM, "there is no kind {}", code);
  const auto place = [&](unsigned bit) {
    const Placement stated = (code & bit) != 0 ? Placement::device : Placement::host;
    return kind == ACL_MEMCPY_DEFAULT ? std::nullopt : std::optional(stated);
  };
  npusim::Transfer transfer{side_of_copy(session, dst, bytes, "the destination", place(1)),
                            side_of_copy(session, src, bytes, "the source", place(2))};
  require_room(dst_bytes, bytes);
  return transfer;
}

// It travels as an upload.
npusim::Transfer filling_of(const Session& session, void* dst, std::size_t dst_bytes,
                            std::int32_t value, std::size_t bytes) {
  if (bytes == 0) return {};
  const Storage target = side_of_copy(session, dst, bytes, "the destination", std::nullopt);
  require_room(dst_bytes, bytes);
  const Storage values = Storage::on_host(target.bytes());
  std::ranges::fill(values.host_bytes(), static_cast<std::byte>(value));
  return {target, values};
}

}  // namespace

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  return Session::call(__func__, [&](Session& session) {
    void*& result = required(pointer, "the pointer");
    const Storage storage =
        session.runtime().allocate(npusim::round_up(checked_size(bytes), npusim::isa::block_bytes));
    session.allocations[raw(storage.address())] = storage;
    result = std::bit_cast<void*>(storage.address());
  });
}

// Under --check the memory goes at once, so that a kernel which still needs it is caught.
aclError aclrtFree(void* pointer) {
  return Session::call(__func__, [&](Session& session) {
    const Storage freed = take_allocation(session, pointer, Placement::device, "aclrtMalloc");
    if (session.supervisor().device_options().check) return;
    session.for_each_stream([&](const npusim::Stream& stream) { stream.then([freed] {}); });
  });
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
  return Session::call(__func__, [&](Session& session) {
    void*& result = required(pointer, "the pointer");
    const Storage storage = Storage::on_host(checked_size(bytes));
    result = storage.host_bytes().data();
    session.allocations[std::bit_cast<std::uintptr_t>(result)] = storage;
  });
}

aclError aclrtFreeHost(void* pointer) {
  return Session::call(__func__, [&](Session& session) {
    take_allocation(session, pointer, Placement::host, "aclrtMallocHost");
  });
}

aclError aclrtMemcpy(void* dst, size_t dst_bytes, const void* src, size_t bytes,
                     aclrtMemcpyKind kind) {
  return Session::call(__func__, [&](Session& session) {
    const auto [to, from] = transfer_of(session, dst, dst_bytes, src, bytes, kind);
    session.runtime().copy(to, from);
  });
}

aclError aclrtMemcpyAsync(void* dst, size_t dst_bytes, const void* src, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return Session::call(__func__, [&](Session& session) {
    const auto [to, from] = transfer_of(session, dst, dst_bytes, src, bytes, kind);
    session.stream(stream).copy(to, from);
  });
}

aclError aclrtMemset(void* dst, size_t dst_bytes, int32_t value, size_t bytes) {
  return Session::call(__func__, [&](Session& session) {
    const auto [to, from] = filling_of(session, dst, dst_bytes, value, bytes);
    session.runtime().copy(to, from);
  });
}

aclError aclrtMemsetAsync(void* dst, size_t dst_bytes, int32_t value, size_t bytes,
                          aclrtStream stream) {
  return Session::call(__func__, [&](Session& session) {
    const auto [to, from] = filling_of(session, dst, dst_bytes, value, bytes);
    session.stream(stream).copy(to, from);
  });
}
