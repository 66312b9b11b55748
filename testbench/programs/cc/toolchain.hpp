// Runs GCC on one file or one program, with what npusim needs.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "testbench/programs/cc/options.hpp"

namespace npusim::cc {

// GCC has said why.
struct CompilerFailed {};

// The folder of npusim's shared library, which also holds its headers.
std::filesystem::path home_folder();

// On all processors. The first failure leaves the rest undone, and is thrown.
void run_side_by_side(const std::vector<std::function<void()>>& jobs);

// Any thread may make these calls. They throw CompilerFailed.
class Toolchain {
 public:
  explicit Toolchain(const Options& options);

  std::filesystem::path scratch_file(std::string_view extension);
  const std::filesystem::path& generated_headers() const { return generated_headers_; }

  // For --version and the like.
  void pass_on(const Words& words);

  // `quietly`, a failure gives nothing.
  std::optional<std::string> preprocess(const Source& source, bool for_device, const Words& more,
                                        bool quietly);
  void compile_for_device(const std::string& code, const Words& more, const std::string& output);
  void compile_for_host(const Source& source, const Words& more, const std::string& output);
  // With npusim's library. `with_options` adds those that the user gave for the linker.
  void link(const Words& inputs, bool with_options, const std::string& output);

 private:
  struct Outcome {
    bool passed = false;
    std::string messages;
  };

  Words common_words(Language language) const;
  Outcome attempt(Words words);
  void accept(const Outcome& outcome);

  const Options& options_;
  TemporaryFolder scratch_;
  std::atomic<int> scratch_files_ = 0;
  std::filesystem::path generated_headers_;
  std::mutex mutex_;
  std::set<std::string> shown_;
  bool has_failed_ = false;
};

}  // namespace npusim::cc
