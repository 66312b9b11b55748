// The chip in a simulation of your own, beside a DRAM and a host whose thread runs a Runtime.
#include <iostream>
#include <numeric>
#include <vector>

#include "banked_dram.hpp"
#include "host_rt/executor.hpp"
#include "host_rt/transfer.hpp"
#include "npu_model/systemc/chip_module.hpp"

using namespace npusim;

namespace {

class Host : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Host);
  Host(const sc_core::sc_module_name& name, const ChipModule& npu)
      : sc_module(name), runtime_(npu.device()) {
    SC_THREAD(transpose);
    SC_METHOD(count_interrupt);
    sensitive << interrupt.pos();
    dont_initialize();
  }

  sc_core::sc_in<bool> interrupt{"interrupt"};
  int interrupts = 0;
  bool right = false;

 private:
  void transpose() {
    constexpr std::int64_t side = 512;
    std::vector<std::int32_t> values(side * side);
    std::iota(values.begin(), values.end(), 0);
    const Tensor matrix = Tensor::on_host({.dtype = DType::int32, .shape = {side, side}}, values);

    const Stream stream = runtime_.stream();
    const Tensor view = upload(stream, {matrix}).front().with_view({{side, side}, {1, side}});
    Executor executor(runtime_);
    const Tensor dense = executor.keep(executor.contiguous(view, find_planner("cann")));
    executor.launch(stream);
    const Tensor result = download(stream, {dense}).front();
    stream.synchronize();

    for (std::int32_t& value : values) value = value % side * side + value / side;
    right = result.values<std::int32_t>() == values;
    sc_core::sc_stop();  // the DRAM would refresh for ever
  }

  void count_interrupt() { ++interrupts; }

  Runtime runtime_;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  const Chip chip = load_chip("910b2");
  ChipModule npu("npu", chip);
  BankedDram dram("dram", chip);
  Host host("host", npu);
  sc_core::sc_signal<bool> interrupt("interrupt");
  npu.memory.bind(dram.socket);
  npu.interrupt(interrupt);
  host.interrupt(interrupt);

  sc_core::sc_start();

  std::cout << (host.right ? "transposed" : "WRONG") << " after "
            << sc_core::sc_time_stamp().to_seconds() * 1e6 << " us, with " << host.interrupts
            << " interrupts, " << dram.row_hits << " row hits and " << dram.row_misses
            << " row misses\n";
  return host.right ? 0 : 1;
}
