// A tensor: a descriptor, a view, and storage that its copies share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host_rt/descriptor.hpp"
#include "host_rt/planners/planner.hpp"
#include "host_rt/storage.hpp"

namespace npusim {

// What the storage shape takes; 0 for strings. Throws unless it is valid and its shapes are known.
std::int64_t storage_bytes(const Descriptor& descriptor);

class Tensor {
 public:
  // Views the whole of the origin shape. The placement becomes that of the storage, which must
  // hold the storage shape; without a storage the tensor is only a description.
  Tensor(Descriptor descriptor, Storage storage);

  // Zeroed. A string tensor has no size of its own, so make it from a Storage.
  static Tensor on_host(Descriptor descriptor);
  template <class T>
  static Tensor on_host(Descriptor descriptor, const std::vector<T>& values) {
    return from_bytes(std::move(descriptor), std::as_bytes(std::span(values)));
  }

  const Descriptor& descriptor() const { return descriptor_; }
  const View& view() const { return view_; }
  const Storage& storage() const { return storage_; }
  DType dtype() const { return descriptor_.dtype; }
  const Dims& shape() const { return view_.shape; }

  // What planners see. Throws for a string tensor.
  TensorLayout layout() const;
  // Private formats always are.
  bool is_contiguous() const;
  // Of the view, or of the storage shape in a private format, or of a string tensor's buffer.
  std::int64_t bytes() const;
  // The bytes of a contiguous tensor, from its first element to its last.
  Storage data() const;

  // Another view of the same storage; its offset counts from the start of the storage.
  Tensor with_view(View view) const;
  // The same view of another storage.
  Tensor with_storage(Storage storage) const;
  // The same view of a copy of the storage. Takes no simulated time.
  Tensor clone() const;

  // The elements of a contiguous tensor, wherever it lies. Takes no simulated time.
  template <class T>
  std::vector<T> values() const {
    std::vector<T> result(static_cast<std::size_t>(bytes()) / sizeof(T));
    data().read(0, std::as_writable_bytes(std::span(result)));
    return result;
  }

 private:
  static Tensor from_bytes(Descriptor descriptor, std::span<const std::byte> bytes);

  Descriptor descriptor_;
  View view_;
  Storage storage_;
};

// For element-wise work: a view that is dense in some order of its axes, as one flat axis in
// memory order. No kernel runs. Throws for any other view.
Tensor pick_as_contiguous(const Tensor& tensor);

}  // namespace npusim
