#include "traces/trace_output.hpp"

#include <zlib.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"

namespace npusim {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr int gzip_window_bits = MAX_WBITS + 16;
// Higher levels take three times as long for little gain on such regular text.
constexpr int gzip_level = 3;

}  // namespace

TraceOutput::TraceOutput(const std::string& path) : file_(path) {
  if (!path.ends_with(".gz")) return;
  gzip_ = std::make_unique<z_stream>();
  if (deflateInit2(gzip_.get(), gzip_level, Z_DEFLATED, gzip_window_bits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    fail(ErrorCode::bad_alloc, "cannot start to compress {}", path);
  }
}

TraceOutput::~TraceOutput() {
  if (gzip_) deflateEnd(gzip_.get());
}

void TraceOutput::write(std::string_view text) {
  if (!gzip_) return file_.write(text);
  pending_ += text;
  if (pending_.size() >= chunk_bytes) compress(Z_NO_FLUSH);
}

void TraceOutput::commit() {
  if (gzip_) compress(Z_FINISH);
  file_.commit();
}

std::string TraceOutput::spill_folder() const {
  if (file_.in_place()) {
    const char* folder = std::getenv("TMPDIR");
    return folder != nullptr && *folder != '\0' ? folder : "/tmp";
  }
  return file_.path().substr(0, file_.path().rfind('/') + 1) + ".";
}

void TraceOutput::compress(int flush) {
  std::array<char, chunk_bytes> packed;
  gzip_->next_in = reinterpret_cast<Bytef*>(pending_.data());
  gzip_->avail_in = pending_.size();
  do {
    gzip_->next_out = reinterpret_cast<Bytef*>(packed.data());
    gzip_->avail_out = packed.size();
    deflate(gzip_.get(), flush);
    file_.write({packed.data(), packed.size() - gzip_->avail_out});
  } while (gzip_->avail_out == 0);
  pending_.clear();
}

}  // namespace npusim
