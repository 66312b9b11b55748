#include "testbench/workload/case_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <limits>

#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "testbench/workload/npy.hpp"

namespace npusim {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// To a worker, the names of this process's descriptors would mean its own.
bool is_piped(const std::string& path) {
  std::error_code absent;
  return path == "-" || path == "/dev/stdin" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/") || std::filesystem::is_fifo(path, absent);
}

std::shared_ptr<std::FILE> kept_copy(const std::string& path) {
  FileBytes source(path, std::numeric_limits<std::int64_t>::max());
  const auto refuse = [&] {
    fail("cannot keep {} in a temporary file: {}", source.name(), std::strerror(errno));
  };
  std::FILE* const made = std::tmpfile();
  if (made == nullptr) refuse();
  const std::shared_ptr<std::FILE> copy(made, std::fclose);
  fcntl(fileno(made), F_SETFD, FD_CLOEXEC);
  std::string_view piece = source.next();
  // Anything else may never end, and its start is enough to refuse it by.
  const bool is_array = piece.starts_with(npy_magic);
  for (; !piece.empty(); piece = is_array ? source.next() : "") {
    if (std::fwrite(piece.data(), 1, piece.size(), made) != piece.size()) refuse();
  }
  if (std::fflush(made) != 0) refuse();
  return copy;
}

}  // namespace

std::string CaseFiles::resolve(const std::string& path) const {
  if (path.empty() || path == "-" || path.starts_with('/') || folder_.empty()) return path;
  const std::string beside = folder_ + "/" + path;
  return !exists(beside) && exists(path) ? path : beside;
}

std::optional<std::string> CaseFiles::keep_if_piped(const std::string& path) {
  if (!is_piped(path)) return std::nullopt;
  if (!kept_.contains(path)) kept_[path] = kept_copy(path);
  return fmt::format("/proc/{}/fd/{}", getpid(), fileno(kept_.at(path).get()));
}

}  // namespace npusim
