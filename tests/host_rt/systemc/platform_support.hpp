// A user's own simulation, memories in every style of the base protocol, and work to run on them.
#pragma once

#include <sysc/kernel/sc_dynamic_processes.h>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_target_socket.h>

#include <random>

#include "npu_model/memory/interleaved.hpp"
#include "npu_model/own_simulation.hpp"
#include "npu_model/systemc/chip_module.hpp"
#include "tests/host_rt/runtime_support.hpp"

namespace npusim::test {

using sc_core::SC_NS;
using sc_core::sc_time;
using sc_core::sc_time_stamp;
using sc_core::SC_US;
using sc_core::SC_ZERO_TIME;

// What sc_main would have. It must outlive its modules.
class UserSimulation {
 public:
  UserSimulation() { make_current(nullptr); }
  ~UserSimulation() {
    delete sc_core::sc_curr_simcontext;
    make_current(nullptr);
  }
  UserSimulation(const UserSimulation&) = delete;
  UserSimulation& operator=(const UserSimulation&) = delete;

  // Runs until the function, in a thread, has returned. Nothing can run afterwards.
  static void run(const std::function<void()>& body) {
    bool returned = false;
    sc_core::sc_spawn_options options;
    options.set_stack_size(4 * mib);
    const auto thread = [&] {
      try {
        body();
      } catch (const Error& error) {
        ADD_FAILURE() << error.what();
      }
      returned = true;
      sc_core::sc_pause();
      sc_core::wait();  // a thread that ends confuses AddressSanitizer
    };
    sc_core::sc_spawn(thread, "user", &options);
    options.spawn_method();
    sc_core::sc_spawn([] {}, "idle", &options);
    sc_core::sc_start();
    EXPECT_TRUE(returned);
    end_threads_before_deletion();
  }

 private:
  static void make_current(sc_core::sc_simcontext* context) {
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context;
  }
};

enum class Style : std::uint8_t {
  annotates,      // b_transport, which adds to the delay
  waits,          // b_transport, which waits
  four_phases,    // END_REQ and BEGIN_RESP on the backward path
  skips_end_req,  // BEGIN_RESP on the return path, one response at a time
  completes,      // TLM_COMPLETED on the return path
};

struct MemoryHabits {
  Style style = Style::annotates;
  double jitter_ns = 0;  // at most this much later, and so out of order
  // It answers what it returns true for with this status, or never if that is "incomplete".
  std::function<bool(const tlm::tlm_generic_payload&)> refuses;
  tlm::tlm_response_status refusal = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  std::function<void(const tlm::tlm_generic_payload&)> sees;
};

// The latency and the bandwidth of the chip's HBM, channel by channel, and a timer that never
// stops.
class PlainMemory : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(PlainMemory);
  PlainMemory(const sc_core::sc_module_name& name, const Chip& chip, MemoryHabits habits = {})
      : sc_module(name),
        habits_(std::move(habits)),
        latency_ns_(chip.hbm_latency_ns),
        line_ns_(static_cast<double>(chip.l2_line_bytes * chip.hbm_channels) /
                 (chip.hbm_gb_per_s * chip.hbm_efficiency)),
        turnaround_ns_(line_ns_ * chip.hbm_turnaround_lines),
        interleaving_(Interleaved(chip.hbm_channels).interleaving()),
        channels_(chip.hbm_channels) {
    habits_.style <= Style::waits ? socket.register_b_transport(this, &PlainMemory::block)
                                  : socket.register_nb_transport_fw(this, &PlainMemory::forward);
    SC_METHOD(tick);
  }

  tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};

 private:
  void tick() { next_trigger(1, SC_US); }

  // From now until the response.
  sc_time serve(tlm::tlm_generic_payload& payload, const sc_time& delay) {
    if (habits_.sees) habits_.sees(payload);
    const bool refused = habits_.refuses && habits_.refuses(payload);
    payload.set_response_status(refused ? habits_.refusal : tlm::TLM_OK_RESPONSE);
    if (payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE) return {1, sc_core::SC_SEC};
    const double now_ns = sc_time_stamp().to_seconds() * 1e9;
    auto& [free_ns, slow_writes] =
        channels_[interleaving_.index_of(payload.get_address() / payload.get_data_length())];
    slow_writes = payload.is_read() ? 16 : slow_writes - 1;
    free_ns = std::max(free_ns, now_ns + delay.to_seconds() * 1e9) + line_ns_ +
              (payload.is_write() && slow_writes >= 0 ? turnaround_ns_ : 0);
    const double jitter_ns = habits_.jitter_ns * static_cast<double>(random_() % 100) / 100;
    return {free_ns + latency_ns_ + jitter_ns - now_ns, SC_NS};
  }

  void block(tlm::tlm_generic_payload& payload, sc_time& delay) {
    delay = serve(payload, delay);
    if (habits_.style == Style::waits) wait(std::exchange(delay, SC_ZERO_TIME));
  }

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    if (habits_.style == Style::four_phases) {
      payload.acquire();
      phases_.notify(payload, tlm::END_REQ, delay);
      return tlm::TLM_ACCEPTED;
    }
    delay = serve(payload, delay);
    phase = tlm::BEGIN_RESP;
    return habits_.style == Style::completes ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
  }

  // The chip completes each response at once, so none has to wait for another.
  void backward(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& due) {
    tlm::tlm_phase phase = due;
    sc_time delay;
    const tlm::tlm_sync_enum status = socket->nb_transport_bw(payload, phase, delay);
    if (due == tlm::END_REQ) return phases_.notify(payload, tlm::BEGIN_RESP, serve(payload, delay));
    EXPECT_EQ(status, tlm::TLM_COMPLETED);
    payload.release();
  }

  MemoryHabits habits_;
  double latency_ns_;
  double line_ns_;
  double turnaround_ns_;  // for each of the first writes after a read
  Interleaving interleaving_;
  std::vector<std::pair<double, std::int64_t>> channels_;
  std::minstd_rand random_;
  tlm_utils::peq_with_cb_and_phase<PlainMemory> phases_{this, &PlainMemory::backward};
};

// Makes a matrix of counting numbers dense, checks every element, and returns the kernels' cycles.
inline Cycles copy_view(Runtime& runtime, std::int64_t elements, const View& view,
                        const std::string& planner = "cann") {
  const bool real = !runtime.device().options().timing_only;
  const Tensor source = real ? device_ints(runtime, {elements})
                             : runtime.tensor({.dtype = DType::int32, .shape = {elements}});
  Executor executor(runtime);
  const Tensor dense =
      executor.keep(executor.contiguous(source.with_view(view), find_planner(planner)));
  executor.launch(runtime.stream());
  runtime.synchronize();
  if (real) {
    Ints expected;
    for (std::int64_t at = 0; at < element_count(view.shape); ++at) {
      expected.push_back(at / view.shape[1] * view.strides[0] +
                         at % view.shape[1] * view.strides[1]);
    }
    EXPECT_TRUE(dense.values<std::int32_t>() == expected);
  }
  Cycles cycles = 0;
  for (const Launch& launch : runtime.take_launches()) cycles += launch.record.duration();
  return cycles;
}

inline Cycles transpose(Runtime& runtime, std::int64_t side = 128) {
  return copy_view(runtime, side * side, {{side, side}, {1, side}});
}

}  // namespace npusim::test
