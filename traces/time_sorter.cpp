#include "traces/time_sorter.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <queue>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/output_file.hpp"

namespace npusim {
namespace {

constexpr std::size_t transfer_bytes = 1 << 14;

}  // namespace

class TimeSorter::RunReader {
 public:
  RunReader(int descriptor, std::int64_t begin, std::int64_t end)
      : descriptor_(descriptor), position_(begin), end_(end) {}

  // Moves to the next event; false at the end of the run.
  bool next() {
    if (position_ == end_ && used_ == buffer_.size()) return false;
    std::memcpy(&header, take(sizeof header).data(), sizeof header);
    text = take(header.text_bytes);
    return true;
  }

  Header header;
  std::string_view text;

 private:
  std::string_view take(std::size_t bytes) {
    while (buffer_.size() - used_ < bytes) refill();
    used_ += bytes;
    return std::string_view(buffer_).substr(used_ - bytes, bytes);
  }

  void refill() {
    buffer_.erase(0, std::exchange(used_, 0));
    const std::size_t kept = buffer_.size();
    const std::size_t wanted = std::min<std::size_t>(transfer_bytes, end_ - position_);
    buffer_.resize(kept + wanted);
    const ssize_t got = pread(descriptor_, &buffer_[kept], wanted, position_);
    if (got <= 0) fail(ErrorCode::internal, "cannot read back the trace's temporary file");
    buffer_.resize(kept + got);
    position_ += got;
  }

  int descriptor_;
  std::int64_t position_;
  std::int64_t end_;
  std::string buffer_;
  std::size_t used_ = 0;
};

TimeSorter::TimeSorter(std::string spill_folder, std::size_t run_bytes)
    : spill_folder_(std::move(spill_folder)), run_bytes_(run_bytes) {}

TimeSorter::~TimeSorter() {
  if (descriptor_ >= 0) close(descriptor_);
}

void TimeSorter::add(Key key, std::uint32_t owner, std::string_view text) {
  if (error_ != 0) return;
  entries_.push_back({{key, owner, static_cast<std::uint32_t>(text.size())}, texts_.size()});
  texts_ += text;
  if (texts_.size() + entries_.size() * sizeof(Entry) >= run_bytes_) spill();
}

void TimeSorter::drain(const Visitor& visit) {
  if (run_ends_.empty()) {
    sort_entries();
    for (const Entry& entry : entries_) {
      visit(entry.header.key.time, entry.header.owner, text_of(entry));
    }
    return;
  }
  spill();
  if (error_ != 0) {
    fail("cannot write the trace's temporary file in {}: {}", spill_folder_,
         std::generic_category().message(error_));
  }
  merge(visit);
}

void TimeSorter::sort_entries() {
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.header.key < b.header.key; });
}

std::string_view TimeSorter::text_of(const Entry& entry) const {
  return std::string_view(texts_).substr(entry.text_offset, entry.header.text_bytes);
}

void TimeSorter::spill() {
  if (descriptor_ < 0 && error_ == 0) {
    std::string name = spill_folder_ + "/.npusim-XXXXXX";
    descriptor_ = mkstemp(name.data());
    if (descriptor_ < 0 || unlink(name.c_str()) != 0) error_ = errno;
  }
  sort_entries();
  std::string bytes;
  for (const Entry& entry : entries_) {
    bytes.append(reinterpret_cast<const char*>(&entry.header), sizeof entry.header);
    bytes += text_of(entry);
    if (bytes.size() < transfer_bytes) continue;
    append_to_file(bytes);
    bytes.clear();
  }
  append_to_file(bytes);
  run_ends_.push_back(file_bytes_);
  entries_.clear();
  texts_.clear();
}

void TimeSorter::append_to_file(std::string_view bytes) {
  if (error_ != 0) return;
  error_ = write_all(descriptor_, bytes);
  file_bytes_ += std::ssize(bytes);
}

void TimeSorter::merge(const Visitor& visit) const {
  std::vector<RunReader> runs;
  runs.reserve(run_ends_.size());
  // Among equal keys the earlier run goes first, which keeps the order of arrival.
  using Head = std::pair<Key, std::size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (std::size_t i = 0; i < run_ends_.size(); ++i) {
    RunReader& run = runs.emplace_back(descriptor_, i == 0 ? 0 : run_ends_[i - 1], run_ends_[i]);
    if (run.next()) heads.emplace(run.header.key, i);
  }
  while (!heads.empty()) {
    const std::size_t index = heads.top().second;
    heads.pop();
    RunReader& run = runs[index];
    visit(run.header.key.time, run.header.owner, run.text);
    if (run.next()) heads.emplace(run.header.key, index);
  }
}

}  // namespace npusim
