#include "base/file_bytes.hpp"

#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "base/units.hpp"

namespace npusim {
namespace {

constexpr std::size_t file_piece_bytes = 64 * kib;
constexpr std::string_view gzip_mark = "\x1F\x8B";

int close_unless_stdin(std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }

std::shared_ptr<z_stream> new_gzip_stream() {
  constexpr int gzip_format = 16;
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* ended) {
    inflateEnd(ended);
    delete ended;
  });
  if (inflateInit2(stream.get(), gzip_format + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  return stream;
}

}  // namespace

FileBytes::FileBytes(const std::string& path, std::int64_t max_bytes)
    : name_(input_name(path)),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), close_unless_stdin) {
  if (!file_) fail("cannot read {}: {}", name_, std::strerror(errno));
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  limit_to(max_bytes);
}

std::string_view FileBytes::next() {
  if (std::feof(file_.get()) != 0) return {};
  pulse();
  piece_.resize(file_piece_bytes);
  const std::size_t got = std::fread(piece_.data(), 1, piece_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail("cannot read {}: {}", name_, std::strerror(errno));
  check_size(read_ += static_cast<std::int64_t>(got));
  return {piece_.data(), got};
}

void FileBytes::limit_to(std::int64_t max_bytes) {
  max_bytes_ = max_bytes;
  check_size(std::max(size_, read_));
}

void FileBytes::check_size(std::int64_t bytes) const {
  if (bytes > max_bytes_)
    fail("{} is larger than the limit of {}", name_, format_bytes(max_bytes_));
}

UnzippedBytes::UnzippedBytes(FileBytes& file) : file_(file), input_(file.next()) {
  if (input_.starts_with(gzip_mark)) stream_ = new_gzip_stream();
}

// Not by gzread, which passes in silence over whatever follows the last member.
std::string_view UnzippedBytes::next() {
  if (!stream_) return has_input() ? std::exchange(input_, {}) : std::string_view();
  piece_.resize(file_piece_bytes);
  stream_->next_out = reinterpret_cast<Bytef*>(piece_.data());
  stream_->avail_out = file_piece_bytes;
  while (!ended_ && stream_->avail_out > 0) inflate_more();
  const std::size_t made = piece_.size() - stream_->avail_out;
  file_.check_size(unzipped_ += static_cast<std::int64_t>(made));
  return {piece_.data(), made};
}

bool UnzippedBytes::has_input() {
  if (input_.empty()) input_ = file_.next();
  return !input_.empty();
}

void UnzippedBytes::inflate_more() {
  stream_->avail_in = has_input() ? static_cast<uInt>(input_.size()) : 0;
  stream_->next_in = reinterpret_cast<const Bytef*>(input_.data());
  const int code = inflate(stream_.get(), Z_NO_FLUSH);
  input_.remove_prefix(input_.size() - stream_->avail_in);
  if (code == Z_OK) return;
  if (code == Z_STREAM_END) return end_member();
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  // Damage may show only in the checksum, so nothing before it can be trusted.
  if (code != Z_BUF_ERROR) fail("cannot read {}: its gzip data is damaged", file_.name());
  loss_ = "its gzip stream is cut short";
  ended_ = true;
}

void UnzippedBytes::end_member() {
  // A piece may end inside the next member's mark.
  if (has_input() && gzip_mark.starts_with(input_.substr(0, gzip_mark.size()))) {
    inflateReset(stream_.get());
    return;
  }
  ended_ = true;
  std::int64_t others = 0;
  bool only_zeros = true;  // Tapes and archives pad with them, which gzip ignores too.
  for (; has_input(); input_ = {}) {
    others += std::ssize(input_);
    only_zeros &= input_.find_first_not_of('\0') == std::string_view::npos;
  }
  if (only_zeros) return;
  loss_ = fmt::format("{} of other data after the end of its gzip stream cannot be read",
                      format_bytes(others));
}

}  // namespace npusim
