// Puts events in time order in bounded memory, by spilling sorted runs to disk and merging them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

class TimeSorter {
 public:
  // Events sort by time, then by rank, then as they came.
  struct Key {
    std::int64_t time = 0;
    std::int64_t rank = 0;

    auto operator<=>(const Key&) const = default;
  };
  using Visitor = std::function<void(std::int64_t time, std::uint32_t owner, std::string_view)>;

  // The spill file has no name, so it cannot outlive the process.
  explicit TimeSorter(std::string spill_folder, std::size_t run_bytes = std::size_t{16} << 20);
  ~TimeSorter();
  TimeSorter(const TimeSorter&) = delete;
  TimeSorter& operator=(const TimeSorter&) = delete;

  // Never throws for a full disk: `drain` does.
  void add(Key key, std::uint32_t owner, std::string_view text);

  // Call it once.
  void drain(const Visitor& visit);

 private:
  struct Header {
    Key key;
    std::uint32_t owner = 0;
    std::uint32_t text_bytes = 0;
  };
  struct Entry {
    Header header;
    std::size_t text_offset = 0;
  };
  class RunReader;

  void sort_entries();
  std::string_view text_of(const Entry& entry) const;
  void spill();
  void append_to_file(std::string_view bytes);
  void merge(const Visitor& visit) const;

  std::string spill_folder_;
  std::size_t run_bytes_;
  std::vector<Entry> entries_;
  std::string texts_;
  std::vector<std::int64_t> run_ends_;
  std::int64_t file_bytes_ = 0;
  int descriptor_ = -1;
  int error_ = 0;
};

}  // namespace npusim
