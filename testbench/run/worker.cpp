#include "testbench/run/worker.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/progress.hpp"
#include "base/version.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/run/runner.hpp"

namespace npusim {
namespace {

// The child's end of the socket. Its standard output goes to standard error, so that a kernel
// that prints disturbs neither the messages nor the results.
constexpr int child_socket = 3;

std::string greeting() { return fmt::format("npusim {}", version()); }

// After its greeting, each message of the child starts with one of these.
constexpr char share_tag = 's';  // how much of the job is done
constexpr char result_tag = 'r';

// A message is its size and then its bytes. A failure shows when the peer is next read.
void send_message(int socket, std::string_view body) {
  const std::size_t size = body.size();
  std::string message(reinterpret_cast<const char*>(&size), sizeof size);
  message += body;
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

bool receive_bytes(int socket, char* data, std::size_t size) {
  while (size > 0) {
    const ssize_t got = recv(socket, data, size, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    data += got;
    size -= got;
  }
  return true;
}

std::optional<std::string> receive_message(int socket) {
  std::size_t size = 0;
  if (!receive_bytes(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string body(size, '\0');
  if (!receive_bytes(socket, body.data(), size)) return std::nullopt;
  return body;
}

// Returns 0 or an errno. In a process group of its own the child does not see Ctrl-C, which the
// parent would take for a crash.
int spawn(std::vector<std::string> command, int socket, pid_t& process) {
  command.emplace_back(worker_argument);
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, child_socket);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&process, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

int serve_as_worker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "npusim-worker");
  mute_chip_warnings();
  send_message(child_socket, greeting());
  const Watch watch({.show = [](Progress& progress) {
    send_message(child_socket, fmt::format("{}{}", share_tag, progress.share()));
  }});
  Runner runner;
  while (const std::optional<std::string> message = receive_message(child_socket)) {
    const Job job = decode_job(*message);
    send_message(child_socket,
                 result_tag + encode(runner.run(job.item, job.options, {.index = job.index})));
  }
  return ExitStatus::success;
}

Worker::Worker(const std::vector<std::string>& command) : program_(command.front()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail("cannot start a worker process: {}; lower --jobs", std::strerror(errno));
  }
  const int error = spawn(command, ends[1], process_);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    fail("cannot start {} as a worker process: {}", program_, std::strerror(error));
  }
  socket_ = ends[0];
}

Worker::~Worker() {
  if (death_.empty()) reap();
  close(socket_);
}

void Worker::send(const Job& job) const { send_message(socket_, encode(job)); }

std::optional<Result> Worker::receive() {
  const std::optional<std::string> message = receive_message(socket_);
  if (!message) {
    reap();
    // A signal may come from outside, such as when memory runs out; an exit is the program's own.
    if (greeted_ || death_.starts_with("signal")) return std::nullopt;
    fail("{} ended with {} instead of serving as a worker; --jobs 1 needs none", program_, death_);
  }
  if (!std::exchange(greeted_, true)) {
    if (*message != greeting()) fail("the worker {} is not {}", program_, greeting());
    return std::nullopt;
  }
  const std::string_view body = std::string_view(*message).substr(1);
  const bool is_share = message->front() == share_tag;
  share_done_ = is_share ? parse_number<double>(body).value_or(0) : 0;
  return is_share ? std::nullopt : std::optional(decode_result(body));
}

void Worker::reap() {
  // This leaves the status of a process that is already ending as it is.
  kill(process_, SIGKILL);
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  death_ = WIFSIGNALED(status)
               ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace npusim
