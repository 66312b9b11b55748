#include "host_rt/tensor.hpp"

#include "base/error.hpp"
#include "host_rt/planners/axes.hpp"

namespace npusim {

std::int64_t storage_bytes(const Descriptor& descriptor) {
  validate(descriptor);
  if (descriptor.is_dynamic()) {
    fail("a tensor needs a known shape, and this one is {}", to_string(descriptor));
  }
  return byte_size(descriptor.shape, descriptor.dtype);
}

Tensor::Tensor(Descriptor descriptor, Storage storage)
    : descriptor_(std::move(descriptor)), storage_(std::move(storage)) {
  const std::int64_t needed = storage_bytes(descriptor_);
  view_ = dense_view(descriptor_.origin());
  if (element_count(view_.shape) > element_count(descriptor_.shape)) {
    fail("origin_shape has more elements than its storage shape: {}", to_string(descriptor_));
  }
  if (!storage_) return;
  descriptor_.placement = storage_.placement();
  if (storage_.bytes() < needed) {
    fail("{} needs {} bytes, and its storage has {}", to_string(descriptor_), needed,
         storage_.bytes());
  }
}

Tensor Tensor::on_host(Descriptor descriptor) {
  Storage storage = Storage::on_host(storage_bytes(descriptor));
  return {std::move(descriptor), std::move(storage)};
}

Tensor Tensor::from_bytes(Descriptor descriptor, std::span<const std::byte> bytes) {
  Tensor tensor(std::move(descriptor), Storage::on_host(std::ssize(bytes)));
  if (tensor.dtype() != DType::string && storage_bytes(tensor.descriptor_) != std::ssize(bytes)) {
    fail("{} bytes of values are too many for {}", bytes.size(), to_string(tensor.descriptor_));
  }
  tensor.storage_.write(0, bytes);
  return tensor;
}

TensorLayout Tensor::layout() const {
  if (dtype() == DType::string) fail("a string tensor has no element size, so it has no layout");
  // The padding of a private format belongs to the tensor.
  const bool padded = is_private(descriptor_.format) && view_ == dense_view(descriptor_.origin());
  return {.dtype = dtype(),
          .view = padded ? dense_view(descriptor_.shape) : view_,
          .storage_elements = storage_ ? storage_.bytes() / element_bytes(dtype())
                                       : element_count(descriptor_.shape),
          .format = descriptor_.format};
}

bool Tensor::is_contiguous() const {
  return is_private(descriptor_.format) || npusim::is_contiguous(view_);
}

std::int64_t Tensor::bytes() const {
  return dtype() == DType::string ? storage_.bytes() : byte_size(layout().view.shape, dtype());
}

Storage Tensor::data() const {
  if (!is_contiguous()) {
    fail("a view with shape {} and strides {} is not contiguous; Executor::contiguous copies it",
         format_dims(view_.shape), format_dims(view_.strides));
  }
  const std::int64_t size = bytes();
  return storage_.slice(size == 0 ? 0 : view_.offset * element_bytes(dtype()), size);
}

Tensor Tensor::with_view(View view) const {
  validate_view(view, layout().storage_elements);
  Tensor other = *this;
  other.view_ = std::move(view);
  return other;
}

Tensor Tensor::with_storage(Storage storage) const {
  Tensor other(descriptor_, std::move(storage));
  if (other.storage_ && dtype() != DType::string) return other.with_view(view_);
  other.view_ = view_;
  return other;
}

Tensor Tensor::clone() const { return with_storage(storage_.clone()); }

Tensor pick_as_contiguous(const Tensor& tensor) {
  const View view = tensor.layout().view;
  const std::int64_t count = element_count(view.shape);
  if (count > 0 && !is_dense_in_some_order(view)) {
    fail("a view with shape {} and strides {} is not dense in any order of its axes",
         format_dims(view.shape), format_dims(view.strides));
  }
  return tensor.with_view(dense_view({count}, view.offset));
}

}  // namespace npusim
