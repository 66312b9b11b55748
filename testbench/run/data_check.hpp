// Follows what each tensor of a run should hold, and checks each entry as it ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host_rt/runtime.hpp"
#include "testbench/reference/patched.hpp"
#include "testbench/reference/problem.hpp"

namespace npusim {

class DataCheck {
 public:
  // Loads the case's `data` and `expect`. With `uploads`, sources hold poison until they arrive.
  DataCheck(Device& device, const Case& item, const Sequence& sequence, bool uploads);

  // What the tensor holds before the run; empty if an entry makes it.
  Fill first_fill(std::size_t tensor) const;

  // Has the memory compare a lone copy's dense result as it is written, and keep only wrong pages.
  // Call it once the output has its first contents.
  void announce_result(const std::vector<DeviceAddress>& addresses);
  // Call it when the entry has just ended. `addresses` are by tensor.
  void check_entry(std::size_t index, const std::vector<DeviceAddress>& addresses);
  void check_download(const Storage& on_device, const Storage& on_host);

  // The first, after which nothing is checked.
  const std::optional<std::string>& mismatch() const { return mismatch_; }

  // `result` is what the last entry left: all of the storage if it wrote into a view.
  void dump(const std::string& folder, std::int64_t index, const Storage& result) const;

 private:
  reference::Allocation allocation_of(const TensorUse& use, DeviceAddress address) const;
  reference::Expectation result_of(std::size_t index) const;
  void keep_result(const SequenceEntry& entry, const reference::Expectation& result,
                   DeviceAddress address);
  void report(const SequenceEntry& entry, const reference::Mismatch& found, bool against_file);

  Device& device_;
  const Case& item_;
  const Sequence& sequence_;
  std::vector<std::int64_t> uses_left_;
  std::vector<reference::ArrayPtr> first_;
  std::vector<reference::ArrayPtr> contents_;                 // as of the entries that have ended
  std::vector<std::shared_ptr<reference::Patched>> written_;  // the same, once it was written
  std::size_t refills_ = 0;
  std::vector<bool> uploaded_;
  reference::ElementsPtr expected_result_;
  std::optional<std::string> mismatch_;
};

}  // namespace npusim
