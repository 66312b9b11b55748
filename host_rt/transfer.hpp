// Moves lists of tensors across the host link. Each keeps its view, so its whole storage travels.
#pragma once

#include <cstdint>
#include <vector>

#include "host_rt/stream.hpp"
#include "host_rt/tensor.hpp"

namespace npusim {

// Allocates every tensor on the device, then queues the copies, as one batch where that is on and
// possible. A failure names its tensor, and leaves nothing allocated.
std::vector<Tensor> upload(const Stream& stream, const std::vector<Tensor>& tensors);

enum class Fetch : std::uint8_t { data, descriptors };

// Queues copies into new host buffers, which are ready once the stream is. Empty tensors get none.
std::vector<Tensor> download(const Stream& stream, const std::vector<Tensor>& tensors,
                             Fetch fetch = Fetch::data);

}  // namespace npusim
