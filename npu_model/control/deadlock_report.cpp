#include "npu_model/control/deadlock_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace npusim {
namespace {

constexpr std::size_t most_groups = 4;

// Cores of one task and kind that are stuck at the same source lines.
struct Group {
  const AiCore* first = nullptr;
  std::string waits;
  std::int64_t others = 0;
};

std::vector<Group> group_by_wait(std::span<AiCore* const> cores) {
  std::vector<Group> groups;
  for (const AiCore* core : cores) {
    if (core->launch() == nullptr) continue;
    std::string waits = core->describe_waits();
    const auto same = std::ranges::find_if(groups, [&](const Group& group) {
      return group.waits == waits && group.first->launch()->task == core->launch()->task;
    });
    if (same == groups.end()) {
      groups.push_back({core, std::move(waits)});
    } else {
      ++same->others;
    }
  }
  return groups;
}

}  // namespace

Error deadlock_report(const AiCore& stuck, std::span<AiCore* const> cores) {
  const BlockLaunch& launch = *stuck.launch();
  std::string text = "deadlock";
  const std::vector<Group> groups = group_by_wait(cores);
  for (const Group& group : std::span(groups).first(std::min(groups.size(), most_groups))) {
    const BlockLaunch& block = *group.first->launch();
    text += fmt::format("{} kernel {}, {}{}: {}", &group == groups.data() ? ":" : ";",
                        block.task->name, describe(group.first->id(), block.block),
                        group.others > 0 ? fmt::format(" and {} more alike", group.others) : "",
                        group.waits);
  }
  if (groups.size() > most_groups) text += "; more cores wait elsewhere";

  std::int64_t dispatched = std::ranges::count_if(cores, [&](const AiCore* core) {
    return core->launch() != nullptr && core->launch()->task == launch.task &&
           core->id().kind == stuck.id().kind;
  });
  for (const CoreCounters& core : launch.task->cores) {
    if (core.kind == stuck.id().kind) dispatched += core.blocks;
  }
  if (dispatched < launch.block.count) {
    text += fmt::format("; {} of the {} blocks wait for a free core",
                        launch.block.count - dispatched, launch.block.count);
  }
  const bool cube = stuck.id().kind == isa::CoreKind::cube;
  return {cube ? ErrorCode::ai_core_timeout : ErrorCode::vector_core_timeout, text};
}

}  // namespace npusim
