// Shared by the tests of the chip model.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/bare_host.hpp"

namespace npusim::test {

using isa::Core;
using isa::Pipe;

// Round numbers at 1 GHz, so that a nanosecond is a cycle and formulas can be checked by hand.
inline Chip round_chip() {
  Chip chip = load_chip("910b2");
  chip.clock_mhz = 1000;
  chip.vector_cores = 8;
  chip.cube_cores = 4;
  chip.vector_head_cycles = 20;
  chip.scalar_entry_cycles = 0;
  chip.scalar_issue_cycles = 2;
  chip.sync_flag_cycles = 1;
  chip.dma_instruction_cycles = 9;
  chip.dma_ragged_cycles = 30;
  chip.dma_request_cycles = 2;
  chip.dma_load_bytes_per_cycle = 128;
  chip.dma_store_bytes_per_cycle = 64;
  chip.dma_outstanding_requests = 64;
  chip.dma_chunk_requests = 16;
  chip.l2_latency_ns = 100;
  chip.l2_slices = 64;
  chip.l2_gb_per_s = 64 * 128;  // a sector in a cycle, on each slice
  chip.l2_turn_ns = 30;
  chip.hbm_latency_ns = 200;
  chip.hbm_channels = 32;
  chip.hbm_gb_per_s = 32 * 32;  // a line in 16 cycles, on each channel
  chip.hbm_efficiency = 1;
  chip.firmware_task_start_ns = 500;
  chip.firmware_dispatch_ns = 10;
  chip.firmware_block_start_ns = 300;
  chip.firmware_interrupt_ns = 50;
  chip.firmware_register_ns = 10;
  chip.firmware_fetch_ns = 100;
  chip.firmware_decision_ns = 5;
  chip.firmware_doorbell_ns = 400;
  chip.firmware_event_ns = 70;
  return chip;
}

inline void zeros(std::int64_t /*offset*/, std::span<std::byte> out) {
  std::ranges::fill(out, std::byte{0});
}

inline void hand_over(Core& core, Pipe from, Pipe to, Core::Where where = Core::Where::current()) {
  core.set_flag(from, to, 0, where);
  core.wait_flag(from, to, 0, where);
}

// The fault that a task ends in, after which the host is reset.
inline Error fault_of(BareHost& host, const abi::TaskDescriptor& task) {
  try {
    host.run(task);
  } catch (const Error& error) {
    host.reset();
    return error;
  }
  return {ErrorCode::success, "no fault"};
}

}  // namespace npusim::test
