// Draws advice from a kernel's counters. Each piece says what was seen, and what to change.
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "testbench/studies/exec/report.hpp"

namespace npusim {
namespace {

using isa::Pipe;

// Nothing is said of what takes less of the kernel's time than this.
constexpr double notable_share = 0.15;

std::size_t index_of(Stall cause) { return static_cast<std::size_t>(cause); }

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
    idle_cores();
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

  // Pipes that take turns add up to no more than the block's time.
  void no_overlap() {
    const LineCounters& mover =
        line_with_most([](const LineCounters& it) { return it.moved_bytes; });
    if (mover.instructions < 2 * kernel_.cores_used || is_memory_bound()) return;
    const double working = mean_ - mean_wait(Pipe::scalar, Stall::code) -
                           static_cast<double>(chip_.scalar_entry_cycles);
    const double busiest =
        std::max({busy(Pipe::scalar), busy(Pipe::mte2), busy(Pipe::vector), busy(Pipe::mte3)});
    const auto advise_on = [&](const std::vector<Pipe>& pipes, Stall cause) {
      double sum = 0;
      std::vector<std::string> times;
      for (const Pipe pipe : pipes) {
        sum += busy(pipe);
        times.push_back(fmt::format("{} ({})", isa::pipe_name(pipe),
                                    duration_text(busy(pipe) / chip_.clock_mhz)));
      }
      if (sum > 1.05 * working) return false;
      const LineCounters& waiter = line_with_most([&](const LineCounters& it) {
        return it.stalled[isa::index_of(pipes.front())] + it.stalled_by[index_of(cause)];
      });
      add((sum - busiest) / duration(),
          "No overlap: {} take turns, and the next tile waits at {}. Give each queue two buffers, "
          "and order pipes by flags, not by PIPE_ALL.",
          fmt::join(times, " and "), place_of(waiter));
      return true;
    };
    if (advise_on({Pipe::mte2, Pipe::vector, Pipe::mte3}, Stall::barrier)) return;
    // Two that share one buffer: the first waits for most of the time that the second works.
    if (mean_wait(Pipe::mte2, Stall::vector) > busy(Pipe::vector) / 2 &&
        advise_on({Pipe::mte2, Pipe::vector}, Stall::vector)) {
      return;
    }
    if (mean_wait(Pipe::vector, Stall::mte3) > busy(Pipe::mte3) / 2) {
      advise_on({Pipe::vector, Pipe::mte3}, Stall::mte3);
    }
  }

  // More cores shorten neither a core's start nor the wait for a memory that is already full.
  void idle_cores() {
    const auto used = std::ssize(record_.cores);
    const double work =
        mean_ - (duration() - longest_) - static_cast<double>(chip_.scalar_entry_cycles);
    if (is_memory_bound() || work < mean_ / 2) return;
    add(work / duration() *
            (1 - static_cast<double>(used) / static_cast<double>(chip_.vector_cores)),
        "Idle cores: it uses {} of the {} vector cores. Launch more blocks, each with less work.",
        used, chip_.vector_cores);
  }

  void uneven_tail() {
    const auto [fewest, most] = std::ranges::minmax(record_.cores, {}, &CoreCounters::blocks);
    const auto work_of = [](const CoreCounters& core) {
      std::int64_t instructions = 0;
      for (const PipeCounters& pipe : core.pipes) instructions += pipe.instructions;
      return instructions + core.pipes[isa::index_of(Pipe::vector)].busy;
    };
    const auto [lightest, heaviest] = std::ranges::minmax(record_.cores, {}, work_of);
    // Cores with equal work end apart only because they share the memory.
    if (work_of(heaviest) < work_of(lightest) * 11 / 10) return;
    const std::string remedy =
        fewest.blocks == most.blocks
            ? "Share the work out evenly, and not the whole remainder to one block"
            : fmt::format("Launch a multiple of {} blocks, not {}", chip_.vector_cores,
                          record_.blocks);
    add((longest_ - mean_) / duration(),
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
    if (kernel_.longest.bound != Bound::scalar) return;
    const auto cycles = [](const LineCounters& it) { return it.busy[isa::index_of(Pipe::scalar)]; };
    const LineCounters& worst = line_with_most(cycles);
    add(share_of(cycles(worst)),
        "Scalar work: the scalar unit is the limit, and {} takes {} of the time. Use a vector call "
        "in place of a loop over elements, and fewer, larger calls.",
        place_of(worst), share_text(share_of(cycles(worst))));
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
