// The SystemC module around dma_engine.sv. It clocks the engine in the cycles in which something
// happens, and stands in for the buffer at its ports.
#include <Vdma_engine.h>

#include <algorithm>
#include <deque>

#include "base/overloaded.hpp"
#include "npu_model/rtl/clocked_model.hpp"
#include "npu_model/rtl/memory_side.hpp"
#include "npu_model/rtl/units.hpp"

namespace npusim::rtl {
namespace {

constexpr std::int64_t beat_bytes = sizeof(Vdma_engine::store_data);

void check_supported(const MoveEngineSetup& setup) {
  if (setup.port_bytes_per_cycle > beat_bytes) {
    fail(ErrorCode::not_supported,
         "the RTL DMA engine moves at most {} bytes a cycle, but dma.{}_bytes_per_cycle is {}",
         beat_bytes, setup.stores() ? "store" : "load", setup.port_bytes_per_cycle);
  }
  if (setup.environment.chip.dma_max_dims > 2) {
    fail(ErrorCode::not_supported, "the RTL DMA engine walks 2 axes, but dma.max_dims is {}",
         setup.environment.chip.dma_max_dims);
  }
  if (setup.environment.chip.dma_has_loops) {
    fail(ErrorCode::not_supported, "the RTL DMA engine has no loops, but dma.has_loops is true");
  }
}

void configure(Vdma_engine& ports, const MoveEngineSetup& setup) {
  const Chip& chip = setup.environment.chip;
  ports.cfg_stores = setup.stores();
  ports.cfg_line_bytes = chip.l2_line_bytes;
  ports.cfg_port_bytes = setup.port_bytes_per_cycle;
  ports.cfg_outstanding_requests = chip.dma_outstanding_requests;
  ports.cfg_chunk_requests = chip.dma_chunk_requests;
  ports.cfg_request_cycles = chip.dma_request_cycles;
  ports.cfg_instruction_cycles = chip.dma_instruction_cycles;
}

void present(Vdma_engine& ports, const isa::Instruction& instruction) {
  const auto describe = [&](const auto& move, DeviceAddress address, isa::LocalAddress local) {
    ports.move_address = raw(address);
    ports.move_pitch = move.bursts.gm_pitch_bytes();
    ports.move_local_address = local;
    ports.move_local_pitch = move.local_pitch_bytes();
    ports.move_bursts = move.bursts.count;
    ports.move_bytes = move.bursts.bytes;
    ports.move_element_bytes = move.bursts.element_bytes;
  };
  const auto present_load = [&](const isa::Load& load) {
    describe(load, load.src, load.dst);
    const isa::Padding padding = load.padding.value_or(isa::Padding{});
    ports.move_pad = load.padding.has_value();
    ports.move_pad_left_bytes = padding.left_bytes;
    ports.move_pad_right_bytes = padding.right_bytes;
    ports.move_pad_value = padding.value;
  };
  isa::visit_unit<isa::MoveInstruction>(
      instruction,
      Overloaded{present_load,
                 [&](const isa::Store& store) { describe(store, store.dst, store.src); },
                 [](const isa::OneOf<isa::LoadNd, isa::LoadMatrix, isa::StoreMatrix,
                                     isa::ThreadCopy> auto&) {
                   fail(ErrorCode::internal, "the RTL has no such move");
                 }});
  ports.move_valid = 1;
}

class DmaWrapper final : public MoveEngine {
 public:
  DmaWrapper(const sc_core::sc_module_name& name, const MoveEngineSetup& setup,
             const std::string& scope, const std::function<bool()>& stalls)
      : MoveEngine(name, setup),
        ub_(setup.buffers.data(isa::Space::ub), setup.buffers.bytes(isa::Space::ub)),
        stalls_(stalls),
        model_(setup.environment, scope),
        memory_(setup) {
    configure(ports_, setup);
    reset();
  }

  void submit(const Move& move, Cycles earliest) override {
    moves_.push_back(move);
    waiting_from_ = std::max(earliest, now());
    wake_at(waiting_from_);
  }

  void reset() override {
    cancel_wake();
    ports_.move_valid = 0;
    ports_.answer_valid = 0;
    model_.reset();
    memory_.reset();
    moves_.clear();
    waiting_from_ = never;
    cycle_ = 0;
    busy_ = false;
    quiet_cycles_ = 0;
  }

 private:
  void on_wake() override try { catch_up(); } catch (const Error& error) {
    setup_.client.move_failed(setup_.pipe, error);
  }

  // Without a move, a cycle is clocked once it is over, since one might yet come to begin in it.
  void catch_up() {
    for (Cycles cycle = next_cycle(); cycle != never; cycle = next_cycle()) {
      const Cycles due = ports_.move_valid != 0 || waiting_from_ <= cycle ? cycle : cycle + 1;
      if (due > now()) {
        wake_at(due);
        return;
      }
      cycle_ = cycle;
      // Memory hears of a whole chunk at its start, as it does from the other cores. So the engine
      // is clocked ahead until the chunk is out; no answer that it meets meanwhile is unknown.
      while (step() && !memory_.chunk().empty()) {
      }
      if (!memory_.chunk().empty()) send_chunk();
    }
  }

  Cycles next_cycle() const {
    if (busy_) return cycle_;
    const Cycles new_move = ports_.move_valid != 0 ? never : waiting_from_;
    return std::max(cycle_, std::min(new_move, memory_.next_answer()));
  }

  void send_chunk() {
    const std::optional<Cycles> answered_at =
        port.send(kind_of(held_), memory_.chunk(), *held_.task);
    memory_.close_chunk();
    if (answered_at) memory_.time_answers(*answered_at);
    if (!std::exchange(started_, true)) setup_.client.move_started(setup_.pipe, now());
    // That call may have reset the engine.
    if (sent_ && !moves_.empty()) setup_.client.move_sent(setup_.pipe);
  }

  void answered(Cycles at) override {
    memory_.time_answers(at);
    wake_at(now());
  }

  // Clocks one cycle, and tells whether the engine is in the middle of sending a chunk.
  bool step() {
    drive_inputs();
    model_.settle();
    read_buffer();
    const bool sending = ports_.request_valid != 0;
    const bool chunk_ends = sending && ports_.request_ready != 0 && ports_.request_ends_chunk != 0;
    const bool move_leaves = ports_.move_ready != 0;
    watch_channels();
    model_.end_cycle(cycle_++);

    if (move_leaves) ports_.move_valid = 0;
    write_buffer();
    if (ports_.move_done != 0) finish_move();
    return sending && !chunk_ends;
  }

  bool flows() const { return !stalls_ || !stalls_(); }

  void drive_inputs() {
    if (ports_.move_valid == 0 && waiting_from_ <= cycle_) {
      held_ = moves_.back();
      present(ports_, held_.operation->instruction);
      waiting_from_ = never;
      started_ = false;
      sent_ = false;
    }
    ports_.request_ready = flows();
    ports_.store_ready = flows();
    ports_.answer_valid = memory_.next_answer() <= cycle_ && flows();
    if (ports_.answer_valid != 0) memory_.answer(bytes_of(ports_.answer_data));
  }

  void watch_channels() {
    const bool requests = ports_.request_valid != 0 && ports_.request_ready != 0;
    if (requests) {
      if (ports_.move_valid == 0 || sent_) fail("the RTL sent a request without a move");
      memory_.take_request(
          {ports_.request_address, ports_.request_bytes, ports_.request_starts_burst != 0}, held_);
      sent_ = ports_.request_ends_move != 0;
    }
    if (ports_.request_leaves_port != 0) memory_.note_left_port(cycle_ + 1);
    if (ports_.store_valid != 0 && ports_.store_ready != 0) {
      const auto bytes = std::min<std::int64_t>(ports_.store_bytes, beat_bytes);
      memory_.take_store_beat(bytes_of(ports_.store_data).first(bytes));
    }
    busy_ = ports_.active != 0 || ports_.answer_valid != 0;
    quiet_cycles_ = requests ? 0 : quiet_cycles_ + 1;
    if (quiet_cycles_ > watchdog_cycles) fail("the RTL DMA engine stays active and sends nothing");
  }

  void read_buffer() {
    if (!held_.moves_bytes) return;
    for (std::int64_t i = 0; i < ports_.buffer_read_blocks; ++i) {
      std::ranges::copy(block_of(ub_, ports_.buffer_read_block + i),
                        block_of(bytes_of(ports_.buffer_read_data), i).begin());
    }
  }

  // One word of strobes covers one block.
  void write_buffer() {
    if (ports_.buffer_write == 0 || !oldest_move().moves_bytes) return;
    const auto window = bytes_of(ports_.buffer_write_data);
    for (std::int64_t i = 0; i < std::ssize(window) / isa::block_bytes; ++i) {
      const std::uint32_t strobes = ports_.buffer_write_strobes[i];
      if (strobes == 0) continue;
      const auto from = block_of(window, i);
      const auto to = block_of(ub_, ports_.buffer_write_block + i);
      for (std::size_t byte = 0; byte < to.size(); ++byte) {
        if ((strobes >> byte & 1) != 0) to[byte] = from[byte];
      }
    }
  }

  const Move& oldest_move() const {
    if (std::ssize(moves_) <= (waiting_from_ == never ? 0 : 1)) {
      fail("the RTL wrote to the buffer or raised move_done without a move");
    }
    return moves_.front();
  }

  void finish_move() {
    oldest_move();
    moves_.pop_front();
    setup_.client.move_finished(setup_.pipe, cycle_);
  }

  std::span<std::byte> ub_;
  std::function<bool()> stalls_;
  ClockedModel<Vdma_engine> model_;
  Vdma_engine& ports_ = model_.ports();
  MemorySide memory_;

  std::deque<Move> moves_;       // submitted and not finished
  Cycles waiting_from_ = never;  // when the newest may reach the ports, unless it has
  Move held_;                    // the one that reached them last
  bool started_ = false;
  bool sent_ = false;
  Cycles cycle_ = 0;  // the first that has been neither clocked nor skipped
  bool busy_ = false;
  Cycles quiet_cycles_ = 0;
};

}  // namespace

std::unique_ptr<MoveEngine> make_dma_engine(const sc_core::sc_module_name& name,
                                            const MoveEngineSetup& setup, const std::string& scope,
                                            const std::function<bool()>& stalls) {
  check_supported(setup);
  return std::make_unique<DmaWrapper>(name, setup, scope, stalls);
}

}  // namespace npusim::rtl
