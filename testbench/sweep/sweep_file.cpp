#include "testbench/sweep/sweep_file.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace npusim {

SweepFile::SweepFile(const Sweep& sweep, std::string path)
    : sweep_(sweep), path_(std::move(path)), format_(sweep, is_csv_path(path_)) {
  open_and_lock();
  read_rows();
}

void SweepFile::open_and_lock() {
  struct stat status{};
  if (path_ == "-" || (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode))) {
    fail("cannot write rows to {}: a sweep needs a regular file to resume from", path_);
  }
  file_.reset(std::fopen(path_.c_str(), "a+e"));
  if (!file_) fail("cannot open {}: {}", path_, std::strerror(errno));
  // Some network file systems have no locks, which is no reason to stop.
  if (flock(descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another sweep is writing {}; give each shard a file of its own", path_);
  }
}

void SweepFile::read_rows() {
  rows_.assign(sweep_.row_count(), {});
  size_bytes_ = 0;
  std::ifstream file(path_, std::ios::binary);
  std::string start(format_.opening().size(), '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  file.clear();
  file.seekg(0);

  std::string line;
  for (std::int64_t number = 1; std::getline(file, line) && !file.eof(); ++number) {
    take_line(line + '\n', number);
    size_bytes_ += std::ssize(line) + 1;
  }
  if (file.bad()) fail("cannot read {}: {}", path_, std::strerror(errno));
  if (!format_.opening().starts_with(start)) {
    fail("{} does not start as a file of this sweep does; choose another --out", path_);
  }
  if (ftruncate(descriptor(), size_bytes_) != 0) {
    fail("cannot write {}: {}", path_, std::strerror(errno));
  }
  if (size_bytes_ == 0) write(format_.header());
}

void SweepFile::take_line(const std::string& line, std::int64_t number) {
  // The header comes again where the files of several shards were joined.
  if (line == format_.header() || trim(line).empty()) return;
  const auto refuse = [&](const std::string& what) {
    fail("{}, line {}: {}; choose another --out, or delete the file to start again", path_, number,
         what);
  };
  const std::optional<RowFacts> facts = format_.parse(line);
  if (!facts) refuse("this is not a row of this sweep, or other keys were varied");
  if (facts->version != version()) {
    refuse(fmt::format("this row is from version {}, not {}", facts->version, version()));
  }
  if (facts->workload != sweep_.workload_id() || facts->case_index >= sweep_.case_count()) {
    refuse("this row is from another workload");
  }
  const std::optional<std::size_t> point = sweep_.find_point(facts->point);
  if (!point) refuse("this row is from a sweep with another chip, other options or other values");

  SavedRow& row = rows_[*point * sweep_.case_count() + facts->case_index];
  if (!row.present() || row.retry) {
    row = {size_bytes_, std::ssize(line), facts->device_us, facts->status, facts->retry};
  }
}

void SweepFile::write(std::string_view bytes) {
  if (const int error = write_all(descriptor(), bytes)) {
    const bool cut = ftruncate(descriptor(), size_bytes_) == 0;
    fail("cannot write {}: {}; its {}rows are kept, and the same command resumes", path_,
         std::strerror(error), cut ? "" : "whole ");
  }
  size_bytes_ += std::ssize(bytes);
}

void SweepFile::append(std::size_t row, const Result& result) {
  const std::string line = format_.line(row, result);
  write(line);
  // From the line, so that a report cannot tell whether the sweep was resumed.
  const RowFacts facts = format_.parse(line).value();
  rows_[row] = {size_bytes_ - std::ssize(line), std::ssize(line), facts.device_us, facts.status,
                facts.retry};
}

void SweepFile::forget(std::size_t row) { rows_[row] = {}; }

bool SweepFile::is_tidy() const {
  std::int64_t offset_bytes = std::ssize(format_.header());
  for (const SavedRow& row : rows_) {
    if (row.present() && row.offset_bytes != offset_bytes) return false;
    offset_bytes += row.bytes;
  }
  return offset_bytes == size_bytes_;
}

void SweepFile::tidy() {
  if (is_tidy()) return;
  OutputFile tidied(path_);
  tidied.write(format_.header());
  size_bytes_ = std::ssize(format_.header());
  std::string line;
  for (SavedRow& row : rows_) {
    if (!row.present()) continue;
    line.resize(row.bytes);
    if (pread(descriptor(), line.data(), line.size(), row.offset_bytes) != row.bytes) {
      fail("cannot read {} back: it changed during the sweep", path_);
    }
    tidied.write(line);
    row.offset_bytes = std::exchange(size_bytes_, size_bytes_ + row.bytes);
  }
  tidied.commit();
  open_and_lock();
}

}  // namespace npusim
