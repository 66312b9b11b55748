// A streamed output file that appears whole or not at all.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace npusim {

// Bytes go to a temporary file beside the target, which `commit` renames; without a commit the
// target stays as it was. A symbolic link keeps pointing at the new file. What cannot be replaced
// (a pipe, a device, /dev/stdout, or "-" for standard output) is written in place.
// A committed file is on the disk. A reader of standard output that has seen enough is no failure.
// Every failure throws an Error that names the path, so open the file before long work.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit(std::string_view last_bytes = "");

  const std::string& path() const { return path_; }
  bool in_place() const { return target_.empty(); }

 private:
  void open_temporary();
  // Does nothing if the file has one. `create` is a system call, negative on failure.
  void claim_temporary_name(const std::function<int(const char*)>& create);
  void send(std::string_view bytes);
  [[noreturn]] void fail_with(int error) const;

  std::string path_;
  std::string target_;  // the path, past its links
  std::string temporary_;
  std::string buffer_;
  int descriptor_ = -1;
  int write_error_ = 0;
  bool standard_output_ = false;
};

// Nothing for an empty path.
std::optional<OutputFile> open_if_named(const std::string& path);

// Fills any of descriptors 0 to 2 that is closed, so that no file gets its number and its messages.
void reserve_standard_descriptors();

bool is_standard_output(const std::string& path);

// The path past its symbolic links, even if they lead to no file yet.
std::string follow_links(std::string path);

// These return 0, or the errno that stopped them.
int write_all(int descriptor, std::string_view bytes);
int flush_to_disk(int descriptor);
int flush_folder_of(const std::string& path);

// Throws what OutputFile would, and leaves nothing behind.
void require_writable(const std::string& path);

void write_file(const std::string& path, std::string_view bytes);

}  // namespace npusim
