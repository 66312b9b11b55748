// The interface of a pipe's strided DMA engine, for the transaction-level model and RTL alike.
#pragma once

#include "base/error.hpp"
#include "npu_model/core/local_buffers.hpp"
#include "npu_model/core/move_bytes.hpp"
#include "npu_model/environment.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/memory/memory_port.hpp"
#include "npu_model/operation.hpp"
#include "npu_model/timed_module.hpp"

namespace npusim {

// A MoveInstruction that has bytes and has passed the rules.
struct Move {
  const Operation* operation = nullptr;  // valid until it has finished
  TaskRecord* task = nullptr;
  bool moves_bytes = true;  // false for tensors when only timing is simulated
  bool reads_arguments = false;
};

// The engine calls these from its own process, never from `submit`, with times that are not past.
class MoveClient {
 public:
  virtual ~MoveClient() = default;
  // The move last submitted sends its first request.
  virtual void move_started(isa::Pipe pipe, Cycles at) = 0;
  // The engine can take another; `submit` may be called from in here.
  virtual void move_sent(isa::Pipe pipe) = 0;
  // The oldest unfinished move ends at `at`, and its bytes are already in place.
  virtual void move_finished(isa::Pipe pipe, Cycles at) = 0;
  // An exception must not leave a SystemC process.
  virtual void move_failed(isa::Pipe pipe, const Error& error) = 0;
};

struct MoveEngineSetup {
  Environment& environment;
  LocalBuffers& buffers;
  MoveClient& client;
  std::int64_t port_bytes_per_cycle;
  isa::Pipe pipe;

  bool stores() const { return pipe != isa::Pipe::mte2; }
};

class MoveEngine : public TimedModule {
 public:
  // Begins no sooner than `earliest`. Only one move is submitted and not yet sent.
  virtual void submit(const Move& move, Cycles earliest) = 0;

  // Drops all work and returns to the first state. It may be called from any process, from inside
  // a call to the client, or from outside the simulation; no event may follow it.
  virtual void reset() = 0;

  MemoryPort port{[this](Cycles at) { answered(at); }};

 protected:
  MoveEngine(const sc_core::sc_module_name& name, const MoveEngineSetup& setup)
      : TimedModule(name, setup.environment), setup_(setup) {}

  // Carries out a move that has bytes. Returns false if that failed, which the client has heard.
  bool moved_bytes(const Move& move) {
    try {
      if (move.moves_bytes) move_bytes(*move.operation, setup_.environment.memory, setup_.buffers);
      return true;
    } catch (const Error& error) {
      setup_.client.move_failed(setup_.pipe, error);
      return false;
    }
  }

  RequestKind kind_of(const Move& move) const {
    const isa::Instruction& instruction = move.operation->instruction;
    if (setup_.stores()) {
      const auto* store = std::get_if<isa::Store>(&instruction);
      return store && store->bursts.bypasses_l2 ? RequestKind::passing_write : RequestKind::store;
    }
    if (move.reads_arguments) return RequestKind::argument_read;
    if (std::holds_alternative<isa::LoadMatrix>(instruction)) return RequestKind::matrix_load;
    const auto* load = std::get_if<isa::Load>(&instruction);
    return load && load->bursts.bypasses_l2 ? RequestKind::passing_load : RequestKind::load;
  }

  const MoveEngineSetup setup_;

 private:
  // Hears the late answers of `port`.
  virtual void answered(Cycles at) = 0;
};

}  // namespace npusim
