// A file's bytes, piece by piece, and unzipped if it is gzipped.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace npusim {

// As messages call it.
inline std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

// Errors name the file. The path "-" is standard input.
class FileBytes {
 public:
  FileBytes(const std::string& path, std::int64_t max_bytes);

  // As stored. Only the last piece is short, and it may be empty. Each lasts until the next.
  std::string_view next();

  void limit_to(std::int64_t max_bytes);
  void check_size(std::int64_t bytes) const;

  const std::string& name() const { return name_; }
  std::int64_t known_size() const { return size_; }  // 0 for a pipe
  double share_read() const {
    return size_ > 0 ? static_cast<double>(read_) / static_cast<double>(size_) : 0;
  }

 private:
  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string piece_;
  std::int64_t size_ = 0;
  std::int64_t read_ = 0;
  std::int64_t max_bytes_ = 0;
};

class UnzippedBytes {
 public:
  explicit UnzippedBytes(FileBytes& file);

  // Empty at the end; only the last piece before that is short.
  std::string_view next();

  const std::string& loss() const { return loss_; }

 private:
  bool has_input();
  void inflate_more();
  void end_member();

  FileBytes& file_;
  std::string_view input_;              // what is left of the file's piece
  std::shared_ptr<z_stream_s> stream_;  // null unless it is gzipped
  std::string piece_;
  std::int64_t unzipped_ = 0;
  bool ended_ = false;
  std::string loss_;
};

}  // namespace npusim
