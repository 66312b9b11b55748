#include "npu_model/check/memory_history.hpp"

#include "base/error.hpp"
#include "npu_model/operation.hpp"

namespace npusim::check {
namespace {

std::string what_is_missing(const AccessRecord& earlier, const AccessRecord& later) {
  if (earlier.actor->is_host() || later.actor->is_host()) return "missing synchronize";
  if (earlier.actor->task.timeline != later.actor->task.timeline) {
    return "missing event between streams";
  }
  if (earlier.actor == later.actor) {
    const auto& [first, second] = std::minmax(
        earlier, later, [](const auto& a, const auto& b) { return a.number < b.number; });
    return missing_between(first.position, second.position);
  }
  return earlier.effect.writes() && later.effect.writes() ? "two cores write the same bytes"
                                                          : "missing barrier between cores";
}

// Who finds a race depends on timing, so the code does not say. A core names its own instruction.
[[noreturn]] void refuse_race(const AccessRecord& earlier, const AccessRecord& later,
                              std::uint64_t address) {
  fail(ErrorCode::vector_core_exception,
       "{}: {} {} GM {:#x}, which is {} by {}, and nothing orders the two",
       what_is_missing(earlier, later), later.instruction.empty() ? later.actor->name : "this",
       later.effect.writes() ? "writes" : "reads", address,
       earlier.effect.writes() ? "written" : "read", describe(earlier));
}

}  // namespace

std::string describe(const AccessRecord& record) {
  if (record.instruction.empty()) return record.actor->name;
  return fmt::format("{} at {} in {}", record.instruction, npusim::describe(record.where),
                     record.actor->name);
}

MemoryHistory::Shadow& MemoryHistory::shadow_at(std::uint64_t address) {
  const Allocation& allocation = memory_.at(DeviceAddress{address}, 1);
  Shadow& shadow = shadows_[allocation.base()];
  if (shadow.serial != allocation.serial()) shadow = {allocation.serial(), allocation.has_fill()};
  return shadow;
}

void MemoryHistory::access(const isa::Access& access, const AccessRecord& record,
                           const Timestamp& stamp) {
  if (lists_.wants_collection()) collect_lists();
  lists_.begin_access(record, stamp);
  const auto enter = [&](std::uint64_t address, Phases phases) -> Phases {
    if (lists_.holds_access(phases.present)) return phases;
    const auto commutes = [&](List list) {
      return record.effect.commutes_with(lists_.newest(list).effect);
    };
    const auto follow = [&](List list) {
      if (const AccessRecord* other = lists_.find_unordered(list))
        refuse_race(*other, record, address);
    };
    if (commutes(phases.present)) {
      follow(phases.before);
      return {lists_.with_access(phases.present), phases.before};
    }
    follow(phases.present);
    // Reads cannot quite stand for the writes before them: the scalar unit may read what it wrote
    // before others can.
    const bool resumes = last_writes(phases) == phases.before && commutes(phases.before);
    if (!resumes) follow(last_writes(phases));
    return {lists_.with_access(resumes ? phases.before : RecordLists::none),
            record.effect.kind == Effect::Kind::write ? RecordLists::none : phases.present};
  };
  RangeMap<Phases>& phases = shadow_at(access.address).phases;
  for_each_range(access,
                 [&](std::uint64_t begin, std::uint64_t end) { phases.update(begin, end, enter); });
}

std::optional<std::string> MemoryHistory::last_writer(std::uint64_t address, std::uint64_t bytes) {
  std::optional<std::string> writer;
  for_each_last_write(address, address + bytes,
                      [&](std::uint64_t, std::uint64_t, const AccessRecord& write, bool) {
                        if (!writer && !write.instruction.empty()) writer = describe(write);
                      });
  return writer;
}

bool MemoryHistory::last_writes_precede(std::uint64_t begin, std::uint64_t end,
                                        const Timestamp& stamp) {
  bool precede = true;
  shadow_at(begin).phases.for_each(begin, end, [&](std::uint64_t, std::uint64_t, Phases phases) {
    for (List list = last_writes(phases); precede && list != RecordLists::none;
         list = lists_.rest(list)) {
      precede = stamp.covers(*lists_.newest(list).actor, lists_.newest(list).position);
    }
  });
  return precede;
}

void MemoryHistory::set_worth(std::uint64_t begin, std::uint64_t end, Worth worth) {
  RangeMap<Worth>& map = shadow_at(begin).worth;
  if (worth != Worth::value || !map.empty()) map.update(begin, end, [&](auto...) { return worth; });
}

std::optional<std::uint64_t> MemoryHistory::find(Worth wanted, std::uint64_t begin,
                                                 std::uint64_t end) {
  std::optional<std::uint64_t> found;
  shadow_at(begin).worth.for_each(begin, end, [&](std::uint64_t from, std::uint64_t, Worth worth) {
    if (worth == wanted && !found) found = from;
  });
  return found;
}

MemoryHistory::Phases MemoryHistory::settled(Phases phases) const {
  return {last_writes(phases) == RecordLists::none ? RecordLists::none : RecordLists::settled};
}

void MemoryHistory::settle(std::uint64_t begin, std::uint64_t end) {
  shadow_at(begin).phases.update(
      begin, end, [this](std::uint64_t /*address*/, Phases phases) { return settled(phases); });
}

void MemoryHistory::settle_all() {
  forget_freed_memory();
  for (auto& [base, shadow] : shadows_) {
    shadow.phases.update_all([this](Phases phases) { return settled(phases); });
  }
  lists_ = {};
}

void MemoryHistory::forget_freed_memory() {
  std::erase_if(shadows_, [&](const auto& entry) {
    const Allocation* allocation = memory_.find(entry.first);
    return allocation == nullptr || allocation->serial() != entry.second.serial;
  });
}

void MemoryHistory::collect_lists() {
  for (const auto& [base, shadow] : shadows_) {
    shadow.phases.for_each_value([this](Phases phases) {
      lists_.keep(phases.present);
      lists_.keep(phases.before);
    });
  }
  lists_.collect();
}

}  // namespace npusim::check
