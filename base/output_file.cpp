#include "base/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/parse_number.hpp"

namespace npusim {
namespace {

constexpr std::size_t buffer_bytes = 1 << 16;
constexpr int max_links = 40;
constexpr const char* own_descriptors = "/proc/self/fd/";

// With its last slash; empty for a bare name.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

// Sharing the descriptor keeps its position, so that a shell's `>>` loses nothing.
std::optional<int> named_descriptor(std::string_view path) {
  if (path == "-") return STDOUT_FILENO;
  for (const std::string_view prefix : {"/dev/fd/", own_descriptors}) {
    if (path.starts_with(prefix)) return parse_number<int>(path.substr(prefix.size()));
  }
  return std::nullopt;
}

// The errno with which rename would refuse to put another file in its place, or 0.
int obstacle_to_replacing(const std::string& target) {
  struct statx file{};
  struct statx folder{};
  const unsigned wanted = STATX_MODE | STATX_UID;
  if (statx(AT_FDCWD, (folder_of(target) + ".").c_str(), 0, wanted, &folder) != 0) return errno;
  if ((folder.stx_attributes & STATX_ATTR_APPEND) != 0) return EPERM;
  if (statx(AT_FDCWD, target.c_str(), 0, wanted, &file) != 0) return errno == ENOENT ? 0 : errno;
  if (access(target.c_str(), W_OK) != 0) return errno;
  if ((file.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) return EBUSY;
  const uid_t user = geteuid();
  const bool others = user != 0 && user != file.stx_uid && user != folder.stx_uid;
  const bool guarded = others && (folder.stx_mode & S_ISVTX) != 0;
  return guarded || (file.stx_attributes & STATX_ATTR_APPEND) != 0 ? EPERM : 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  reserve_standard_descriptors();
  if (path_.empty()) fail("cannot write a file with an empty name");
  const std::string target = follow_links(path_);
  struct stat status{};
  const bool exists = stat(target.c_str(), &status) == 0;
  if (const std::optional<int> named = named_descriptor(target)) {
    std::fflush(nullptr);
    if ((fcntl(*named, F_GETFL) & O_ACCMODE) == O_RDONLY) fail_with(EBADF);
    descriptor_ = fcntl(*named, F_DUPFD_CLOEXEC, 0);
    standard_output_ = named == STDOUT_FILENO;
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (const int error = obstacle_to_replacing(target)) fail_with(error);
    target_ = target;
    open_temporary();
    if (exists) fchmod(descriptor_, status.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) fail_with(errno);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

// A file without a name leaves nothing behind when the process is killed. Not every file system
// has them, and naming one later needs /proc.
void OutputFile::open_temporary() {
  if (access(own_descriptors, X_OK) == 0) {
    const std::string folder = folder_of(target_) + ".";
    descriptor_ = open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE);
    if (descriptor_ >= 0) return;
  }
  claim_temporary_name([&](const char* name) {
    return descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  });
}

void OutputFile::claim_temporary_name(const std::function<int(const char*)>& create) {
  for (int attempt = 0; temporary_.empty(); ++attempt) {
    std::string name = fmt::format("{}.npusim-{}-{}.tmp", folder_of(target_), getpid(), attempt);
    if (create(name.c_str()) >= 0) {
      temporary_ = std::move(name);
    } else if (errno != EEXIST) {
      fail_with(errno);
    }
  }
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > buffer_bytes) {
    send(buffer_);
    buffer_.clear();
  }
  if (bytes.size() > buffer_bytes) {
    send(bytes);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::commit(std::string_view last_bytes) {
  write(last_bytes);
  send(buffer_);
  buffer_.clear();
  if (!in_place()) {
    // Otherwise a power cut could keep the new name and lose the bytes, old and new.
    if (const int error = flush_to_disk(descriptor_)) fail_with(error);
    const std::string unnamed = own_descriptors + std::to_string(descriptor_);
    claim_temporary_name([&](const char* name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with(errno);
  if (in_place()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_with(errno);
  temporary_.clear();
  if (const int error = flush_folder_of(target_)) fail_with(error);
}

// The first failure sticks: a file with a hole in it must never be committed.
void OutputFile::send(std::string_view bytes) {
  if (write_error_ == 0) write_error_ = write_all(descriptor_, bytes);
  const bool reader_left = standard_output_ && write_error_ == EPIPE;
  if (write_error_ != 0 && !reader_left) fail_with(write_error_);
}

void OutputFile::fail_with(int error) const {
  fail("cannot write {}: {}", path_, std::generic_category().message(error));
}

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) >= 0) continue;
    // It gets the lowest free number. Input and results still fail, as they would have.
    open("/dev/null", descriptor == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

// EINVAL tells of a file system that has nothing to flush.
int flush_to_disk(int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno; }

int flush_folder_of(const std::string& path) {
  const int folder = open((folder_of(path) + ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A folder that we may write but not read cannot be flushed.
  if (folder < 0) return errno == EACCES ? 0 : errno;
  const int error = flush_to_disk(folder);
  close(folder);
  return error;
}

bool is_standard_output(const std::string& path) {
  return named_descriptor(follow_links(path)) == STDOUT_FILENO;
}

std::string follow_links(std::string path) {
  for (int i = 0; i < max_links && !named_descriptor(path); ++i) {
    std::error_code no_link;
    const std::string next = std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = next.starts_with('/') ? next : folder_of(path) + next;
  }
  return path;
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void require_writable(const std::string& path) { const OutputFile tried(path); }

void write_file(const std::string& path, std::string_view bytes) { OutputFile(path).commit(bytes); }

std::optional<OutputFile> open_if_named(const std::string& path) {
  return path.empty() ? std::nullopt : std::make_optional<OutputFile>(path);
}

}  // namespace npusim
