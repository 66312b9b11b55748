// Draws advice from a kernel's counters. Each piece says what was seen, and what to change.
#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"
#include "testbench/studies/exec/report.hpp"

namespace npusim {
namespace {

using isa::Pipe;

// Nothing is said of what takes less of the kernel's time than this.
constexpr double notable_share = 0.15;

class Adviser {
 public:
  Adviser(const KernelProfile& kernel, const Chip& chip)
      : kernel_(kernel), record_(kernel.longest.record), chip_(chip) {
    for (const CoreCounters& core : record_.cores) {
      longest_ = std::max(longest_, static_cast<double>(core.active));
      mean_ += static_cast<double>(core.active) / static_cast<double>(record_.cores.size());
    }
  }

  Sentences advise() {
    if (kernel_.lines.empty()) return {};
    short_bursts();
    no_overlap();
    block_count();
    uneven_tail();
    bank_conflicts();
    scalar_work();
    std::ranges::stable_sort(found_, std::greater{}, &Advice::share);
    Sentences sentences;
    for (const Advice& advice : found_) sentences.push_back(advice.text);
    return sentences;
  }

 private:
  struct Advice {
    double share = 0;  // of the time, that is at stake
    std::string text;
  };

  template <class... Args>
  void add(double share, fmt::format_string<Args...> format, Args&&... args) {
    if (share >= notable_share)
      found_.push_back({share, fmt::format(format, std::forward<Args>(args)...)});
  }

  double duration() const { return static_cast<double>(record_.duration()); }
  double busy(Pipe pipe) const { return kernel_.longest.mean_busy_cycles(pipe); }
  double mean_wait(Pipe pipe, Stall cause) const {
    Cycles sum = 0;
    for (const CoreCounters& core : record_.cores) {
      sum += core.pipes[isa::index_of(pipe)].stalled_by[index_of(cause)];
    }
    return static_cast<double>(sum) / static_cast<double>(record_.cores.size());
  }
  double working() const {
    return mean_ - mean_wait(Pipe::scalar, Stall::code) -
           static_cast<double>(chip_.scalar_entry_cycles);
  }
  double blocks_per_core() const {
    return static_cast<double>(record_.blocks) / static_cast<double>(record_.cores.size());
  }
  double cycles(double ns) const { return ns * chip_.clock_mhz / 1000; }
  // The wait for the first load and the last store, which nothing hides.
  double ends() const { return cycles(chip_.hbm_latency_ns + 2 * chip_.l2_latency_ns); }
  // Of an average core's time, over all launches.
  double share_of(Cycles cycles) const {
    const double mean_cores =
        static_cast<double>(kernel_.cores_used) / static_cast<double>(kernel_.launches.size());
    return chip_.to_us(cycles) / mean_cores / total_us(kernel_);
  }
  const LineCounters& line_with_most(const std::function<Cycles(const LineCounters&)>& of) const {
    return *std::ranges::max_element(kernel_.lines, {}, of);
  }
  bool is_memory_bound() const {
    return kernel_.longest.bound == Bound::hbm || kernel_.longest.bound == Bound::l2;
  }

  void short_bursts() {
    for (const LineCounters& line : kernel_.lines) {
      if (line.bursts < 4 * kernel_.cores_used) continue;
      const std::int64_t mean_bytes = line.moved_bytes / line.bursts;
      if (mean_bytes >= chip_.l2_line_bytes) continue;
      const std::string waste =
          line.wasted_bytes == 0
              ? ""
              : fmt::format(", and {} of what L2 serves for it is wasted",
                            percent_text(line.wasted_bytes, line.wasted_bytes + line.moved_bytes));
      const Cycles moving =
          line.busy[isa::index_of(Pipe::mte2)] + line.busy[isa::index_of(Pipe::mte3)];
      add(share_of(moving - moving * mean_bytes / chip_.l2_line_bytes),
          "Bursts too short: {} moves {} a burst{}. Move {} or more at a time, from aligned "
          "addresses.",
          place_of(line), format_bytes(mean_bytes), waste, format_bytes(chip_.l2_line_bytes));
    }
  }

  // What a block would gain if its busiest pipe never waited for a buffer or a barrier.
  void no_overlap() {
    const LineCounters& mover =
        line_with_most([](const LineCounters& it) { return it.moved_bytes; });
    const double tiles =
        static_cast<double>(mover.instructions) / static_cast<double>(kernel_.cores_used);
    if (tiles < 2 * blocks_per_core() || is_memory_bound()) return;
    const double all = busy(Pipe::mte2) + busy(Pipe::vector) + busy(Pipe::mte3);
    // The last barrier waits in every kernel, so barriers count only if no pipes overlap.
    const double at_barriers = all < working() ? mean_wait(Pipe::scalar, Stall::barrier) : 0;
    const double for_buffers =
        std::max(mean_wait(Pipe::mte2, Stall::vector) + mean_wait(Pipe::mte2, Stall::mte3),
                 mean_wait(Pipe::vector, Stall::mte3));
    // If every tile waits, its moves also sit out a latency, which counts as busy. In a memory
    // that is half full they mostly queue, which no buffer hides.
    const bool queues = 2 * std::max(record_.l2_busy_cycles, record_.hbm_busy_cycles) > working();
    const double latencies =
        !queues && for_buffers > busy(Pipe::vector) / 2 ? tiles * cycles(chip_.l2_latency_ns) : 0;
    const double busiest = std::max({busy(Pipe::scalar), busy(Pipe::vector),
                                     busy(Pipe::mte2) - latencies, busy(Pipe::mte3) - latencies});
    const bool by_barriers = at_barriers > for_buffers;
    const LineCounters& waiter = line_with_most([&](const LineCounters& it) {
      return by_barriers
                 ? it.stalled_by[index_of(Stall::barrier)]
                 : it.stalled[isa::index_of(Pipe::mte2)] + it.stalled_by[index_of(Stall::mte3)];
    });
    // As a TPipe ends, it waits for its buffers and then drains the pipes. No tile waits there.
    if (!by_barriers && waiter.stalled_by[index_of(Stall::barrier)] > 0) return;
    const auto time = [&](Pipe pipe) { return duration_text(busy(pipe) / chip_.clock_mhz); };
    // Each block also waits for its arguments, and has its own ends.
    const double unhidden =
        mean_wait(Pipe::scalar, Stall::scalar_memory) + blocks_per_core() * ends();
    add(std::min(std::max(at_barriers, for_buffers + latencies), working() - unhidden - busiest) /
            duration(),
        "No overlap: loading ({}), computing ({}) and storing ({}) take turns, and the next tile "
        "waits at {}. {}.",
        time(Pipe::mte2), time(Pipe::vector), time(Pipe::mte3), place_of(waiter),
        by_barriers     ? "Use two buffers, and order pipes by flags, not by PIPE_ALL"
        : latencies > 0 ? "Give each queue one more buffer, or make tiles larger"
                        : "Give each queue one more buffer");
  }

  // More cores share the work, but not its ends, nor a memory that is full.
  // And each takes its turns at the code and the arguments.
  void block_count() {
    const auto used = static_cast<double>(record_.cores.size());
    // Where the starts are the limit, moves and arguments mostly wait behind other cores' code.
    const double work = kernel_.longest.bound == Bound::code
                            ? std::max(busy(Pipe::scalar), busy(Pipe::vector))
                            : std::max(working() - ends(), 0.0);
    if (is_memory_bound()) return;
    const std::int64_t turns =
        1 + ceil_div(record_.cores.front().fetched_code_bytes, chip_.icache_fetch_bytes);
    const double start =
        cycles(std::max(chip_.firmware_dispatch_ns, chip_.l2_turn_ns * static_cast<double>(turns)));
    const double best = std::clamp(std::round(std::sqrt(work * used / start)), 1.0,
                                   static_cast<double>(chip_.vector_cores));
    const double saved = (work * (1 - used / best) - start * (best - used)) / duration();
    if (best < used) {
      return add(saved,
                 "Too many blocks: starting {} cores takes longer than their work. Share it among "
                 "about {}.",
                 used, best);
    }
    add(saved,
        "Idle cores: it uses {} of the {} vector cores. Share the work among about {} blocks.",
        used, chip_.vector_cores, best);
  }

  void uneven_tail() {
    const auto [fewest, most] = std::ranges::minmax(record_.cores, {}, &CoreCounters::blocks);
    const auto work_of = [](const CoreCounters& core) {
      std::int64_t instructions = 0;
      for (const PipeCounters& pipe : core.pipes) instructions += pipe.instructions;
      return instructions + core.pipes[isa::index_of(Pipe::vector)].busy;
    };
    std::int64_t all = 0;
    for (const CoreCounters& core : record_.cores) all += work_of(core);
    const std::int64_t heaviest = work_of(std::ranges::max(record_.cores, {}, work_of));
    // Cores with equal work end apart only because they share the memory.
    if (heaviest * std::ssize(record_.cores) < all * 11 / 10) return;
    const std::string remedy =
        fewest.blocks == most.blocks
            ? "Share the work out evenly, and not the whole remainder to one block"
            : fmt::format("Launch a multiple of {} blocks, not {}", chip_.vector_cores,
                          record_.blocks);
    // They also start apart, which even shares do not mend.
    const double excess =
        static_cast<double>(heaviest * std::ssize(record_.cores)) / static_cast<double>(all) - 1;
    add(std::min(longest_ - mean_, working() * excess) / duration(),
        "An uneven tail: the busiest core works for {}, and the average one for {}. {}.",
        duration_text(longest_ / chip_.clock_mhz), duration_text(mean_ / chip_.clock_mhz), remedy);
  }

  void bank_conflicts() {
    const LineCounters& worst = line_with_most(&LineCounters::bank_conflict_cycles);
    add(share_of(worst.bank_conflict_cycles),
        "Bank conflicts: they are {} of the vector time of {}. Shift an operand by 256 bytes, or "
        "make a stride that is a multiple of {} blocks odd.",
        percent_text(worst.bank_conflict_cycles, worst.busy[isa::index_of(Pipe::vector)]),
        place_of(worst), chip_.ub_bank_groups / 2);
  }

  void scalar_work() {
    const bool is_limit =
        kernel_.longest.bound == Bound::scalar || busy(Pipe::scalar) >= 0.75 * duration();
    if (!is_limit && (busy(Pipe::scalar) < 0.5 * duration() || is_memory_bound())) return;
    const auto work = [](const LineCounters& it) { return it.busy[isa::index_of(Pipe::scalar)]; };
    const LineCounters& worst = line_with_most(work);
    const LineCounters& mover = line_with_most(&LineCounters::moved_bytes);
    // A line that costs a tile more than a few calls do is a loop, which grows with the tile.
    constexpr Cycles few_calls = 100;
    if (work(worst) < few_calls * mover.instructions &&
        mover.instructions >= 8 * kernel_.cores_used) {
      return add((busy(Pipe::scalar) - busy(Pipe::vector)) / duration(),
                 "Tiles too small: {} moves {} at a time, and the scalar unit spends {} of the "
                 "time on the calls. Make tiles several times larger.",
                 place_of(mover), format_bytes(mover.moved_bytes / mover.instructions),
                 share_text(busy(Pipe::scalar) / duration()));
    }
    if (!is_limit) return;
    const bool is_call = worst.moved_bytes > 0 || worst.busy[isa::index_of(Pipe::vector)] > 0;
    add(share_of(work(worst)),
        "Scalar work: the scalar unit is the limit, and {} takes {} of the time. {}.",
        place_of(worst), share_text(share_of(work(worst))),
        is_call ? "Make fewer calls, each on more elements"
                : "Take work out of that loop, or use a vector call in its place");
  }

  const KernelProfile& kernel_;
  const TaskRecord& record_;
  const Chip& chip_;
  double longest_ = 0;  // of the cores' times
  double mean_ = 0;
  std::vector<Advice> found_;
};

}  // namespace

Sentences advice_for(const KernelProfile& kernel, const Chip& chip) {
  return Adviser(kernel, chip).advise();
}

}  // namespace npusim
