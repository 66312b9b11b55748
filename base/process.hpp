// Runs another program, and gives it a folder to work in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace npusim {

struct Process {
  std::vector<std::string> words;        // the first is looked up in PATH
  std::vector<std::string> environment;  // NAME=VALUE, on top of this process's
  std::string error_path;                // for its standard error; empty shares ours
};

struct Ending {
  int status = 0;  // as a shell gives it, so 128 plus any signal
  int signal = 0;
};

// Throws if it cannot be started. Any thread may call it.
Ending run_process(const Process& process);

// Removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace npusim
