// One case on one platform: its tensors, its streams and its launches.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "host_rt/caching_allocator.hpp"
#include "host_rt/executor.hpp"
#include "testbench/run/data_check.hpp"
#include "testbench/run/launch_log.hpp"
#include "testbench/run/planning.hpp"

namespace npusim {

class SequenceRun {
 public:
  // Allocates the given tensors and tiles the first entry. The runtime must be fresh or just reset,
  // and be reset again before it runs anything else. The result gets the kernels and the times.
  SequenceRun(Runtime& runtime, const Case& item, const PlannedCase& planned, Result& result);

  // Gives the tensors their data, unless only timing is simulated, and runs to the end. Throws a
  // fault. Each entry gets a slice on a lane of the sink, if there is one.
  void simulate(TraceSink* sink);

  // These two follow a simulation that moved bytes.
  const std::optional<std::string>& mismatch() const { return data_->mismatch(); }
  void dump(const std::string& folder, std::int64_t index) const;

 private:
  struct Held {
    Storage storage;
    std::set<std::int64_t> streams;  // that have used it
    bool filled = false;             // an empty tensor has been given its numbers
  };

  Storage allocate(const Stream& stream, std::string_view name, std::int64_t bytes);
  void allocate_tensor(std::size_t tensor, const Stream& stream);
  Fill first_fill(std::size_t tensor) const;
  Tensor tensor_for(const TensorUse& use) const;
  Executor prepare(std::size_t index);
  void launch(std::size_t index, const Executor& executor, TraceSink* sink);
  void release(std::size_t tensor);
  void warm_l2(const SequenceEntry& first, const Storage& workspace);
  void load_data();
  void queue_entries(TraceSink* sink);
  void download();
  std::int64_t bytes_to_store(std::size_t index) const;
  double share_done(std::int64_t all_bytes) const;
  // The last output's whole storage for a write into a view, and otherwise the dense result.
  Storage result_bytes() const;

  Runtime& runtime_;
  const Case& item_;
  const PlannedCase& planned_;
  const Sequence& sequence_;
  Result& result_;
  CachingAllocator allocator_;
  LaunchLog log_;
  std::optional<DataCheck> data_;
  std::vector<Stream> streams_;
  std::vector<Held> tensors_;
  std::vector<DeviceAddress> addresses_;
  std::set<std::size_t> unfinished_;  // entries that are queued
  // What the finished entries had to store, and what the chip had stored when the last ended.
  std::int64_t finished_bytes_ = 0;
  std::int64_t stored_by_then_ = 0;
  std::optional<Executor> first_;
  Storage downloaded_;
};

}  // namespace npusim
