// A worker process, from both ends: the parent's handle, and the loop that the child runs.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "testbench/run/batch.hpp"

namespace npusim {

// The argument that follows a worker command.
inline constexpr std::string_view worker_argument = "--serve-as-worker";

// Runs the jobs that the parent sends, until it sends no more. Returns the exit status.
int serve_as_worker();

// The process is spawned, never forked, since a SystemC kernel cannot be shared. It ends with this
// handle, or with the thread that made the handle.
class Worker {
 public:
  explicit Worker(const std::vector<std::string>& command);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // Readable when `receive` has something to do.
  int descriptor() const { return socket_; }

  void send(const Job& job) const;

  // The result, if that is what came. Throws if the command turns out to be no worker.
  std::optional<Result> receive();

  // Of its present job, as it last told.
  double share_done() const { return share_done_; }

  // How the process ended, such as "signal 11 (Segmentation fault)"; empty while it lives.
  const std::string& death() const { return death_; }

 private:
  void reap();

  std::string program_;
  pid_t process_ = 0;
  int socket_ = -1;
  double share_done_ = 0;
  bool greeted_ = false;
  std::string death_;
};

}  // namespace npusim
