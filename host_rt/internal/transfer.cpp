#include "host_rt/transfer.hpp"

#include <algorithm>

#include "host_rt/internal/copies.hpp"

namespace npusim {
namespace {

bool is_empty(const Tensor& tensor) { return tensor.bytes() == 0; }

// Gives each tensor the storage that `place` returns for it.
template <class Place>
std::vector<Tensor> place_all(const std::vector<Tensor>& tensors, Place place) {
  std::vector<Tensor> placed;
  for (const Tensor& tensor : tensors) {
    try {
      if (!tensor.storage() && !is_empty(tensor)) fail("it has no storage");
      placed.push_back(place(tensor));
    } catch (const Error& error) {
      fail(error.code(), "tensor {} ({}): {}", placed.size(), to_string(tensor.descriptor()),
           error.what());
    }
  }
  return placed;
}

std::vector<Transfer> transfers_between(const std::vector<Tensor>& to,
                                        const std::vector<Tensor>& from) {
  std::vector<Transfer> transfers;
  for (std::size_t index = 0; index < from.size(); ++index) {
    if (is_empty(from[index]) || !to[index].storage()) continue;
    transfers.push_back({to[index].storage(), from[index].storage()});
  }
  return transfers;
}

void queue_all(const Stream& stream, std::span<const Transfer> transfers, bool batched) {
  while (!transfers.empty()) {
    const std::size_t count = batched ? std::min(transfers.size(), host::max_batch_items) : 1;
    if (count == 1) {
      stream.copy(transfers.front().dst, transfers.front().src);
    } else {
      stream.copy_batch(transfers.first(count));
    }
    transfers = transfers.subspan(count);
  }
}

// The tensor on the host, with no buffer.
Tensor description_of(const Tensor& tensor) {
  Descriptor descriptor = tensor.descriptor();
  descriptor.placement = Placement::host;
  Tensor whole(std::move(descriptor), {});
  if (tensor.view() == whole.view()) return whole;
  // A view may reach past the storage shape, into the rest of a larger storage.
  return Tensor(whole.descriptor(), Storage::unbacked(tensor.storage().bytes()))
      .with_view(tensor.view())
      .with_storage({});
}

}  // namespace

std::vector<Tensor> upload(const Stream& stream, const std::vector<Tensor>& tensors) {
  host::Context& context = *stream.state().context;
  std::vector<Tensor> uploaded = place_all(tensors, [&](const Tensor& tensor) {
    if (tensor.storage().placement() != Placement::host) fail("it is on the device already");
    return tensor.with_storage(context.allocate(tensor.storage().bytes()));
  });
  queue_all(stream, transfers_between(uploaded, tensors),
            context.batch_uploads && context.chip().link_batched_copies);
  return uploaded;
}

std::vector<Tensor> download(const Stream& stream, const std::vector<Tensor>& tensors,
                             Fetch fetch) {
  std::vector<Tensor> downloaded = place_all(tensors, [&](const Tensor& tensor) {
    if (fetch == Fetch::descriptors || is_empty(tensor)) return description_of(tensor);
    if (tensor.storage().placement() != Placement::device) fail("it is on the host already");
    if (tensor.storage().in_workspace()) fail("it lies in a workspace; see Executor::keep");
    stream.state().context->check_reachable(tensor.storage());
    return tensor.with_storage(Storage::on_host(tensor.storage().bytes()));
  });
  queue_all(stream, transfers_between(downloaded, tensors), false);
  return downloaded;
}

}  // namespace npusim
