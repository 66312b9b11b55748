// Operations in order, linked through themselves.
#pragma once

#include "npu_model/core/operation.hpp"

namespace npusim {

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
