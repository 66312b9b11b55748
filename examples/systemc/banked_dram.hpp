// A DRAM with banks, rows and refresh, as a TLM-2.0 target. It serves requests in their order, and
// keeps rows open. The timings are round figures, not those of any product.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <systemc>
#include <vector>

#include "npu_model/chip/chip.hpp"

class BankedDram : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(BankedDram);
  BankedDram(const sc_core::sc_module_name& name, const npusim::Chip& chip)
      : sc_module(name),
        capacity_bytes_(chip.memory_bytes()),
        channels_(chip.hbm_channels),
        ns_per_byte_(static_cast<double>(chip.hbm_channels) / chip.hbm_gb_per_s),
        latency_(chip.hbm_latency_ns, sc_core::SC_NS) {
    socket.register_b_transport(this, &BankedDram::transport);
    SC_THREAD(refresh);
  }

  tlm_utils::simple_target_socket<BankedDram> socket{"socket"};
  std::int64_t row_hits = 0;
  std::int64_t row_misses = 0;

 private:
  static constexpr std::uint64_t row_bytes = 2048;
  static constexpr std::uint64_t banks_per_channel = 16;

  struct Bank {
    std::optional<std::uint64_t> open_row;
    sc_core::sc_time free_at;
  };
  struct Channel {
    std::array<Bank, banks_per_channel> banks;
    sc_core::sc_time bus_free_at;
  };

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (payload.get_address() >= capacity_bytes_) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    // Successive rows go to successive channels, and then banks. Each round of all the banks starts
    // one channel further on.
    const std::uint64_t row = payload.get_address() / row_bytes;
    const std::uint64_t round = row / channels_.size() / banks_per_channel;
    Channel& channel = channels_[(row + round) % channels_.size()];
    Bank& bank = channel.banks[row / channels_.size() % banks_per_channel];

    const sc_core::sc_time& now = sc_core::sc_time_stamp();
    sc_core::sc_time ready = std::max(now + delay, bank.free_at);
    if (bank.open_row == row) {
      ++row_hits;
    } else {
      ++row_misses;
      ready += bank.open_row ? precharge_ + activate_ : activate_;
      bank.open_row = row;
    }
    const sc_core::sc_time burst(payload.get_data_length() * ns_per_byte_, sc_core::SC_NS);
    bank.free_at = channel.bus_free_at = std::max(ready, channel.bus_free_at) + burst;
    delay = bank.free_at + latency_ - now;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  // A timer that never stops. The channels take turns, and each closes all its rows.
  void refresh() {
    for (std::size_t next = 0;; next = (next + 1) % channels_.size()) {
      wait(refresh_interval_ / static_cast<double>(channels_.size()));
      Channel& channel = channels_[next];
      channel.bus_free_at = std::max(channel.bus_free_at, sc_core::sc_time_stamp()) + refresh_;
      channel.banks.fill({.free_at = channel.bus_free_at});
    }
  }

  std::uint64_t capacity_bytes_;
  std::vector<Channel> channels_;
  double ns_per_byte_;  // of one channel
  sc_core::sc_time latency_;
  sc_core::sc_time precharge_{15, sc_core::SC_NS};
  sc_core::sc_time activate_{15, sc_core::SC_NS};
  sc_core::sc_time refresh_{200, sc_core::SC_NS};
  sc_core::sc_time refresh_interval_{3900, sc_core::SC_NS};
};
