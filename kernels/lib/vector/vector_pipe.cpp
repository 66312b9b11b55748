#include "kernels/lib/vector/vector_pipe.hpp"

#include <variant>

#include "base/overloaded.hpp"

namespace npusim::kernels {

void VectorPipe::use_core(const TileCore* io) {
  flush();
  io_ = io;
}

void VectorPipe::flush() {
  if (held_) issue(*held_, held_where_);
  held_.reset();
}

void VectorPipe::barrier() {
  flush();
  if (io_ != nullptr) io_->core.barrier(isa::Pipe::vector);
}

void VectorPipe::calculate(const isa::Instruction& instruction, Where where) {
  if (io_ == nullptr) return;
  barrier();
  held_ = instruction;
  held_where_ = where;
}

bool VectorPipe::redirect(isa::LocalAddress from, isa::LocalAddress to) {
  if (!held_) return false;
  isa::LocalAddress* destination =
      std::visit(Overloaded{[](isa::LaneWise auto& i) { return &i.dst.address; },
                            [](isa::Select& i) { return &i.dst; },
                            [](auto& /*other*/) -> isa::LocalAddress* { return nullptr; }},
                 *held_);
  if (destination == nullptr || *destination != from) return false;
  *destination = to;
  return true;
}

}  // namespace npusim::kernels
