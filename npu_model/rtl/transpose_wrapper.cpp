// Drives transpose_unit.sv, and stands in for the buffer at its ports.
#include <Vtranspose_unit.h>

#include <algorithm>

#include "npu_model/rtl/clocked_model.hpp"
#include "npu_model/rtl/units.hpp"

namespace npusim::rtl {
namespace {

constexpr std::size_t lanes = 16;

// Nothing outside can hold the unit up, so it is clocked through a whole instruction at once,
// ahead of the simulation's time.
class TransposeWrapper final : public TransposeUnit {
 public:
  TransposeWrapper(const Environment& environment, const std::string& scope)
      : model_(environment, scope), ub_bytes_(environment.chip.ub_kib * kib) {
    if (environment.chip.ub_group_reads != 1) {
      fail(ErrorCode::not_supported,
           "the RTL transpose unit reads one row of a bank group in a cycle, but ub.group_reads is "
           "{}",
           environment.chip.ub_group_reads);
    }
    ports_.cfg_bank_groups = environment.chip.ub_bank_groups;
    reset();
  }

  Cycles submit(const isa::TransposeBlocks& instruction, std::byte* ub, Cycles start) override {
    if (instruction.repeats == 0) return 0;
    present(instruction);
    Cycles cycle = start;
    for (bool ready = false; !ready; ++cycle) {
      if (cycle - start == watchdog_cycles) fail("the RTL transpose unit never raised job_ready");
      model_.settle();
      if (ub != nullptr) serve_buffer({ub, static_cast<std::size_t>(ub_bytes_)});
      ready = ports_.job_ready != 0;
      model_.end_cycle(cycle);
    }
    // An idle cycle, for the waveform. The next instruction may take its place.
    ports_.job_valid = 0;
    model_.settle();
    model_.end_cycle(cycle);
    return cycle - start;
  }

  void reset() override {
    ports_.job_valid = 0;
    model_.reset();
  }

 private:
  void present(const isa::TransposeBlocks& instruction) {
    const std::uint32_t strides_up_front = instruction.repeats == 1 ? 1 : 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      ports_.job_sources[lane] = instruction.src[lane] / isa::block_bytes +
                                 strides_up_front * instruction.src_repeat_stride;
      ports_.job_destinations[lane] = instruction.dst[lane] / isa::block_bytes +
                                      strides_up_front * instruction.dst_repeat_stride;
    }
    ports_.job_repeats = instruction.repeats;
    ports_.job_source_stride = instruction.src_repeat_stride;
    ports_.job_destination_stride = instruction.dst_repeat_stride;
    ports_.job_element_bytes = instruction.element_bytes;
    ports_.job_source_high_half = instruction.src_high_half;
    ports_.job_destination_high_half = instruction.dst_high_half;
    ports_.job_valid = 1;
  }

  // Reads see the buffer as it was before this cycle's writes.
  void serve_buffer(std::span<std::byte> ub) {
    constexpr std::size_t half_bytes = isa::block_bytes / 2;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if ((ports_.read_lanes >> lane & 1) == 0) continue;
      std::ranges::copy(block_of(ub, ports_.read_blocks[lane]),
                        block_of(bytes_of(ports_.read_data), lane).begin());
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if ((ports_.write_lanes >> lane & 1) == 0) continue;
      const auto from = block_of(bytes_of(ports_.write_data), lane);
      const auto to = block_of(ub, ports_.write_blocks[lane]);
      for (std::size_t half = 0; half < 2; ++half) {
        if ((ports_.write_halves >> half & 1) == 0) continue;
        std::copy_n(&from[half * half_bytes], half_bytes, &to[half * half_bytes]);
      }
    }
  }

  ClockedModel<Vtranspose_unit> model_;
  Vtranspose_unit& ports_ = model_.ports();
  std::int64_t ub_bytes_;
};

}  // namespace

std::unique_ptr<TransposeUnit> make_transpose_unit(const Environment& environment,
                                                   const std::string& scope) {
  return std::make_unique<TransposeWrapper>(environment, scope);
}

}  // namespace npusim::rtl
