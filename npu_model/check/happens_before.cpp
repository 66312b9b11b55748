#include "npu_model/check/happens_before.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "npu_model/core/flag_file.hpp"

namespace npusim::check {
namespace {

using isa::index_of;
using isa::Pipe;

void advance(Progress& into, const Progress& from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

}  // namespace

void merge(ProgressOfBlocks& into, const ProgressOfBlocks& from) {
  for (const auto& [block, progress] : from) advance(into[block], progress);
}

void HappensBefore::Knowledge::merge(const Knowledge& other) {
  advance(progress, other.progress);
  news = std::max(news, other.news);
}

HappensBefore::Knowledge HappensBefore::drained(Pipe pipe) const {
  Knowledge knowledge = known_[index_of(pipe)];
  knowledge.progress[index_of(pipe)] = started_[index_of(pipe)];
  return knowledge;
}

void HappensBefore::issued(const Operation& operation) {
  known_at_issue_[index_of(operation.pipe)].push_back(drained(Pipe::scalar));
}

Position HappensBefore::started(const Operation& operation) {
  auto& queue = known_at_issue_[index_of(operation.pipe)];
  known_to(operation.pipe).merge(queue.front());
  queue.pop_front();
  const std::uint32_t sequence = ++started_[index_of(operation.pipe)];
  if (const auto* set = std::get_if<isa::SetFlag>(&operation.instruction)) {
    flags_[FlagFile::index_of(set->flag)].sets.push_back(drained(operation.pipe));
  }
  return {block_, operation.pipe, sequence};
}

void HappensBefore::released(const Operation& operation) {
  Knowledge& known = known_to(operation.pipe);
  if (const auto* wait = std::get_if<isa::WaitFlag>(&operation.instruction)) {
    FlagHistory& flag = flags_[FlagFile::index_of(wait->flag)];
    if (flag.sets.front().progress[index_of(operation.pipe)] < flag.last_wait) {
      fail("the flag may be set twice: nothing makes its set follow the wait before this one");
    }
    known.merge(flag.sets.front());
    flag.sets.pop_front();
    flag.last_wait = started_[index_of(operation.pipe)];
  } else if (const auto* barrier = std::get_if<isa::Barrier>(&operation.instruction)) {
    for (const Pipe pipe : isa::all_pipes) {
      if (barrier->pipe.value_or(pipe) == pipe) known.merge(drained(pipe));
    }
  }
}

bool HappensBefore::precedes(const Position& earlier, Pipe pipe) const {
  const Knowledge& known = known_[index_of(pipe)];
  if (earlier.block == block_) return earlier.sequence <= known.progress[index_of(earlier.pipe)];
  const auto found = news_[known.news].find(earlier.block);
  return found != news_[known.news].end() &&
         earlier.sequence <= found->second[index_of(earlier.pipe)];
}

ProgressOfBlocks HappensBefore::publish(Pipe pipe, bool drains_pipe) const {
  const Knowledge known = drains_pipe ? drained(pipe) : known_[index_of(pipe)];
  ProgressOfBlocks progress = news_[known.news];
  advance(progress[block_], known.progress);
  return progress;
}

void HappensBefore::learn(const ProgressOfBlocks& progress) {
  ProgressOfBlocks all = news_.back();
  merge(all, progress);
  known_to(Pipe::scalar).merge({all[block_], news_.size()});
  news_.push_back(std::move(all));
}

}  // namespace npusim::check
