// Operations in order, linked through themselves.
#pragma once

#include "npu_model/core/operation.hpp"

namespace npusim {

// Other cores have run since a queued operation was written, so it has left the host's cache.
inline void prefetch(const Operation* operation) {
  if (operation == nullptr) return;
  const auto* bytes = reinterpret_cast<const char*>(operation);
  for (std::size_t at = 0; at < sizeof(Operation); at += 64) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + sizeof(Operation) - 1);
}

class OperationQueue {
 public:
  bool empty() const { return front_ == nullptr; }
  Operation* front() const { return front_; }

  void push(Operation* operation) {
    operation->next = nullptr;
    (front_ == nullptr ? front_ : back_->next) = operation;
    back_ = operation;
  }

  Operation* pop() {
    Operation* operation = front_;
    front_ = operation->next;
    return operation;
  }

 private:
  Operation* front_ = nullptr;
  Operation* back_ = nullptr;
};

}  // namespace npusim
