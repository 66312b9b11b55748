#include "testbench/studies/validate/replay.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "host_rt/allocator.hpp"
#include "kernels/operator.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/studies/validate/launch_order.hpp"
#include "testbench/studies/validate/replay_sequence.hpp"
#include "testbench/studies/validate/validation.hpp"

namespace npusim {
namespace {

bool clears_memory(const ProfiledWork& work) {
  const std::string type = to_lower(work.type);
  return type == "atomicclean" || type.starts_with("memset") || type.ends_with("atomicaddrclean");
}

bool clears_its_result(const Step& step) {
  return std::ranges::any_of(operator_of(step.op).kernels, &Kernel::atomic_clean);
}

class Replayer {
 public:
  Replayer(const Profile& profile, RunOptions options, const BatchOptions& batch)
      : profile_(profile),
        options_(std::move(options)),
        batch_(batch),
        replay_{.name = profile.name, .profiled = profile.chip, .skipped = profile.skipped} {
    options_.chip = profile.chip.chip;
    options_.settings.clear();
    options_.device.timing_only = true;
  }

  Replay run() && {
    choose_rows();
    choose_mode();
    choose_steps();
    run_in_order(list_launches());
    replay_.conditions = conditions_for({}, options_);
    if (std::ranges::any_of(replay_.skipped, &SkippedRow::failed))
      replay_.status.add(Status::error);
    return std::move(replay_);
  }

 private:
  // How the launches of one ProfiledWork are replayed.
  struct Choice {
    std::optional<Step> step;  // empty if not even a stand-in runs
    bool stand_in = false;
    std::string remark;
    bool ran_on_ai_cpu = false;
    double alone_us = 0;
  };

  void choose_rows() {
    std::string device;
    for (const ProfiledRow& launch : profile_.launches) {
      const bool lower =
          std::pair(launch.device.size(), launch.device) < std::pair(device.size(), device);
      if (!launch.device.empty() && (device.empty() || lower)) device = launch.device;
    }
    for (const ProfiledRow& launch : profile_.launches) {
      if (!launch.device.empty() && launch.device != device) {
        skip(launch, fmt::format("only device '{}' is replayed", device), false);
      } else if (launch.communicates) {
        ++replay_.communication_rows;
        replay_.communication_us += launch.us;
      } else if (launch.work->spoiled || !launch.fault.empty()) {
        skip(launch, launch.work->spoiled ? launch.work->problem : launch.fault, true);
      } else {
        rows_.push_back(&launch);
      }
    }
    if (std::string doubt = sort_launches(rows_); !doubt.empty()) {
      replay_.notes.push_back(std::move(doubt));
    }
    std::set<std::string_view> streams;
    for (const ProfiledRow* row : rows_) streams.insert(row->stream);
    if (streams.size() > 1) {
      say(replay_.notes, "The launches of {} streams run one after another here, so none overlap.",
          streams.size());
    }
  }

  // A sequence has one mode.
  void choose_mode() {
    const std::int64_t compiled = std::ranges::count_if(rows_, &ProfiledRow::compiled_in);
    const std::int64_t others = std::ssize(rows_) - compiled;
    const LaunchMode mode = compiled > others ? LaunchMode::graph : LaunchMode::eager;
    options_.mode = mode;
    if (compiled == 0 || others == 0) return;
    say(replay_.notes, "The profile has {} static and {} dynamic launches; all run in {} mode.",
        compiled, others, name_of(mode));
  }

  // One step that the chip refuses would fail the whole sequence, so each is first tried alone.
  void choose_steps() {
    std::vector<const ProfiledWork*> works;
    for (const ProfiledRow* row : rows_) {
      const ProfiledWork& work = *row->work;
      const Choice rebuilt{work.step, false, work.step ? work.operands.guess : work.problem,
                           row->on_ai_cpu};
      if (choices_.try_emplace(&work, rebuilt).second) works.push_back(&work);
    }
    try_alone(works);
    std::erase_if(works, [&](const ProfiledWork* it) { return choices_[it].step.has_value(); });
    for (const ProfiledWork* work : works) {
      Choice& choice = choices_[work];
      choice.stand_in = true;
      try {
        choice.step = stand_in_for(*work);
      } catch (const Error& error) {
        choice.remark = error.what();
      }
    }
    try_alone(works);
  }

  void try_alone(std::vector<const ProfiledWork*> works) {
    std::erase_if(works, [&](const ProfiledWork* it) { return !choices_[it].step; });
    const auto job_at = [&](std::size_t index) {
      return Job{{.name = works[index]->type, .job = choices_[works[index]].step.value()},
                 options_};
    };
    run_batch(works.size(), job_at, batch_, [&](std::size_t index, const Result& result) {
      Choice& choice = choices_[works[index]];
      choice.alone_us = result.device_us;
      if (result.ok()) {
        const std::string other_unit = unit_mismatch(choice.ran_on_ai_cpu, result);
        if (!choice.stand_in && !other_unit.empty()) choice = {.remark = other_unit};
        return;
      }
      if (result.host_failed) fail("{}", result.error);
      if (result.status != Status::error) replay_.status.add(result.status);
      choice.step.reset();
      choice.remark = result.error;
    });
  }

  std::vector<LaunchToReplay> list_launches() {
    std::vector<LaunchToReplay> listed;
    for (const ProfiledRow* row : rows_) {
      const Choice& choice = choices_.at(row->work.get());
      if (!choice.step) {
        skip(*row, choice.remark, true);
        continue;
      }
      double measured_us = row->us;
      // Such a step launches its own clearing kernel, which takes the place of the profile's.
      if (!listed.empty() && clears_memory(*listed.back().row->work) &&
          clears_its_result(*choice.step)) {
        measured_us += replay_.launches.back().measured_us;
        replay_.launches.pop_back();
        listed.pop_back();
      }
      listed.push_back({row, &*choice.step});
      replay_.launches.push_back({.line = row->line,
                                  .op = row->work->type,
                                  .measured_us = measured_us,
                                  .alone_us = choice.alone_us,
                                  .stand_in = choice.stand_in,
                                  .remark = choice.remark,
                                  .evidence = Evidence::calibrated});
    }
    if (!listed.empty()) return listed;
    const std::vector<SkippedRow>& skipped = replay_.skipped;
    fail("{} has no launch to replay{}", profile_.name,
         skipped.empty() ? (replay_.communication_rows > 0 ? ", but only communication" : "")
                         : fmt::format("; {}: {}", skipped[0].origin, skipped[0].reason));
  }

  void run_in_order(const std::vector<LaunchToReplay>& launches) {
    // The other half is for results and workspaces.
    ReplaySequences sequences =
        replay_sequences(launches, {.bytes = tensor_memory_bytes(profile_.chip.chip) / 2});
    say(replay_.notes,
        "A profile does not say which tensor is which. Assumed: each input is the latest earlier "
        "output of its type and size ({} of {}), or else is not in L2.",
        sequences.linked_inputs, counted(sequences.inputs, "input"));
    std::vector<Sequence>& parts = sequences.parts;
    if (parts.size() > 1) {
      say(replay_.notes,
          "One sequence holds {} launches, and inputs for half of the chip's memory. So the "
          "profile runs in {} parts, each of which starts cold.",
          format_figure(max_sequence_entries), parts.size());
    }
    std::vector<std::size_t> firsts{0};
    for (const Sequence& part : parts) firsts.push_back(firsts.back() + part.entries.size());
    const auto job_at = [&](std::size_t index) {
      return Job{{.name = "replay", .origin = profile_.name, .job = std::move(parts[index])},
                 options_};
    };
    run_batch(parts.size(), job_at, batch_, [&](std::size_t index, const Result& result) {
      if (!result.ok()) fail("the replay failed: {}", result.error);
      for (const KernelResult& kernel : result.kernels) {
        ReplayedLaunch& launch = replay_.launches.at(firsts[index] + kernel.step);
        launch.simulated_us += kernel.us;
        launch.evidence = std::max(launch.evidence, kernel.evidence);
      }
    });
  }

  void skip(const ProfiledRow& launch, const std::string& reason, bool failed) {
    replay_.skipped.push_back(profile_.skipping(launch, reason, failed));
  }

  const Profile& profile_;
  RunOptions options_;
  const BatchOptions& batch_;
  Replay replay_;
  std::vector<const ProfiledRow*> rows_;
  std::map<const ProfiledWork*, Choice> choices_;
};

}  // namespace

Replay replay_profile(const Profile& profile, const RunOptions& options,
                      const BatchOptions& batch) {
  return Replayer(profile, options, batch).run();
}

}  // namespace npusim
