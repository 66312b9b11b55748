#include "testbench/studies/sweep/sweep_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "base/text_file.hpp"

namespace npusim {

SweepFile::SweepFile(const Sweep& sweep, std::string path)
    : sweep_(sweep),
      path_(std::move(path)),
      format_(sweep, is_csv_path(path_)),
      rows_(sweep.grid().row_count()) {
  struct stat status{};
  const bool special = stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  if (special || is_standard_output(path_)) {
    fail("cannot write rows to {}: a sweep needs a regular file to resume from", path_);
  }
  require_writable(path_);
  lock();
  const std::string text = read_text_file(path_, max_saved_file_bytes);
  std::string restored;
  try {
    restored = read_rows(text);
  } catch (const Error& error) {
    fail(
        "{}; choose another --out. The file is unchanged, and `npusim report` reads any sweep's "
        "rows",
        error.what());
  }
  size_bytes_ = std::ssize(restored);
  if (restored == text && std::filesystem::file_size(path_) == text.size()) return;
  write_file(path_, restored);
  lock();
}

void SweepFile::lock() {
  std::optional<LockedFile> file = LockedFile::open(path_);
  if (!file) fail("another sweep is writing {}; give each shard a file of its own", path_);
  file_ = std::move(*file);
}

std::string SweepFile::read_rows(std::string_view text) {
  const std::string opening = format_.opening();
  const bool first_line_torn = text.starts_with(opening) && text.find('\n') == text.npos;
  if (opening.starts_with(text) || first_line_torn) return format_.header();

  std::string restored;
  bool started = false;
  const auto start = [&](const SavedLayout& layout) {
    if (std::exchange(started, true)) return;
    format_.adopt(layout);
    restored = format_.header();
  };
  const SavedLayout layout = read_saved_file(text, path_, [&](const SavedRecord& record) {
    const auto [row, error] = sweep_.identify(record.fields);
    Place& place = rows_[row];
    start(record.layout);
    const std::string line = format_.line(record);
    // Joined files may hold a row twice.
    if (place.bytes > 0 && !place.error) return;
    if (error) format_.keep_added_cells(row, record);
    place = {std::ssize(restored), std::ssize(line), error};
    restored += line;
  });
  // With no row to vouch for it, only a header shows that the file is this sweep's.
  if (!started && (!is_csv_path(path_) || layout.keys.empty())) {
    fail("{} holds no row of a sweep", path_);
  }
  try {
    start(layout);
  } catch (const Error& error) {
    fail("{}: {}", path_, error.what());
  }
  return restored;
}

void SweepFile::append(std::size_t row, const Result& result) {
  const std::string line = format_.line(row, result);
  if (const int error = write_all(file_.descriptor(), line)) {
    const bool cut = ftruncate(file_.descriptor(), size_bytes_) == 0;
    fail("cannot write {}: {}; its {}rows are kept, and the same command resumes", path_,
         std::strerror(error), cut ? "" : "whole ");
  }
  rows_[row] = {size_bytes_, std::ssize(line), result.status == Status::error};
  size_bytes_ += std::ssize(line);
}

bool SweepFile::is_tidy() const {
  std::int64_t offset_bytes = std::ssize(format_.header());
  for (const Place& row : rows_) {
    if (row.bytes > 0 && row.offset_bytes != offset_bytes) return false;
    offset_bytes += row.bytes;
  }
  return offset_bytes == size_bytes_;
}

void SweepFile::finish() {
  if (is_tidy()) {
    int error = flush_to_disk(file_.descriptor());
    if (error == 0) error = flush_folder_of(follow_links(path_));
    if (error != 0) fail("cannot write {}: {}", path_, std::strerror(error));
    return;
  }
  OutputFile tidied(path_);
  tidied.write(format_.header());
  std::string line;
  for (const Place& row : rows_) {
    line.resize(row.bytes);
    if (pread(file_.descriptor(), line.data(), line.size(), row.offset_bytes) != row.bytes) {
      fail("cannot read {} back: it changed during the sweep", path_);
    }
    tidied.write(line);
  }
  tidied.commit();
}

}  // namespace npusim
