#include "base/locked_file.hpp"

#include <sys/file.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/output_file.hpp"

namespace npusim {

std::optional<LockedFile> LockedFile::open(const std::string& path) {
  reserve_standard_descriptors();
  LockedFile locked;
  locked.file_.reset(std::fopen(path.c_str(), "a+e"));
  if (!locked.file_) fail("cannot open {}: {}", path, std::strerror(errno));
  // Some network file systems have no locks, which is no reason to stop.
  if (flock(locked.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return std::nullopt;
  }
  return locked;
}

}  // namespace npusim
