#include "base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.hpp"

namespace npusim {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> with_own_environment(std::vector<std::string> settings) {
  const auto name_of = [](std::string_view setting) {
    return setting.substr(0, setting.find('='));
  };
  for (char** own = environ; *own != nullptr; ++own) {
    if (std::ranges::count(settings, name_of(*own), name_of) == 0) settings.emplace_back(*own);
  }
  return settings;
}

}  // namespace

Ending run_process(const Process& process) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!process.error_path.empty()) {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, process.error_path.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  }
  // It must not inherit that this process ignores these.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&restored, signal);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const std::vector<std::string> environment = with_own_environment(process.environment);
  const int error =
      posix_spawnp(&child, process.words.front().c_str(), &files, &attributes,
                   pointers_to(process.words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) fail("cannot run {}: {}", process.words.front(), std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail("cannot wait for {}: {}", process.words.front(), std::strerror(errno));
  }
  return WIFSIGNALED(status) ? Ending{128 + WTERMSIG(status), WTERMSIG(status)}
                             : Ending{WEXITSTATUS(status)};
}

TemporaryFolder::TemporaryFolder() {
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "npusim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("cannot create {}: {}", name, std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace npusim
