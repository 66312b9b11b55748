// The file that a trace goes to, gzipped when its name ends in ".gz".
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/output_file.hpp"

struct z_stream_s;

namespace npusim {

class TraceOutput {
 public:
  explicit TraceOutput(const std::string& path);
  ~TraceOutput();

  void write(std::string_view text);
  void commit();

  const OutputFile& file() const { return file_; }
  // For temporary data as large as the trace: its own folder, as /tmp may be held in memory.
  std::string spill_folder() const;

 private:
  void compress(int flush);

  OutputFile file_;
  std::unique_ptr<z_stream_s> gzip_;
  std::string pending_;
};

}  // namespace npusim
