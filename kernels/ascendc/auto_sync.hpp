// What the vendor's compiler adds for dependent calls: a barrier within the vector pipe, and flags
// between the scalar unit and each other pipe. It decides as it compiles; this goes by the bytes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "npu_model/isa/accesses.hpp"

namespace npusim::ascendc {

// The span of an access. Addresses in the buffer lie far below those of device memory.
struct Touch {
  isa::ByteRange range;
  bool writes = false;
};

class AutoSync {
 public:
  struct Needs {
    bool flag_from_scalar = false;
    bool vector_barrier = false;
  };

  // These two return what must come first, and assume that it does.
  Needs before_instruction(isa::Pipe pipe, std::span<const Touch> touches);
  // A bit for each pipe that must send a flag to the scalar unit.
  unsigned before_scalar_access(const Touch& touch);

  // What the kernel has stated itself.
  void note_set(const isa::Flag& flag);
  void note_wait(const isa::Flag& flag);
  void note_barrier(std::optional<isa::Pipe> pipe);

 private:
  // Beyond a few, near ones are joined, which can only add synchronisation.
  class Ranges {
   public:
    bool meets(const isa::ByteRange& range) const;
    void add(const isa::ByteRange& range);
    void clear() { ranges_.clear(); }

   private:
    std::vector<isa::ByteRange> ranges_;
  };
  struct Accesses {
    Ranges reads, writes;

    bool conflict_with(const Touch& touch) const {
      return writes.meets(touch.range) || (touch.writes && reads.meets(touch.range));
    }
    void add(const Touch& touch) { (touch.writes ? writes : reads).add(touch.range); }
    void clear() {
      reads.clear();
      writes.clear();
    }
  };
  struct PipeState {
    Accesses unawaited;              // by the scalar unit
    bool all_before_a_flag = false;  // that is on its way to the scalar unit
    isa::ByteRange scalar_writes;    // that no flag has announced to this pipe
  };

  PipeState& state_of(isa::Pipe pipe) { return pipes_[isa::index_of(pipe)]; }

  std::array<PipeState, isa::index_of(isa::Pipe::mte3) + 1> pipes_;
  Accesses since_vector_barrier_;
};

}  // namespace npusim::ascendc
