#include "testbench/run/dump.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "testbench/workload/npy.hpp"

namespace npusim {

void make_dump_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder, error.message());
}

void dump_array(const std::string& folder, std::int64_t index, std::string_view part, DType dtype,
                const Dims& shape, const Fill& read) {
  make_dump_folder(folder);
  OutputFile file(fmt::format("{}/{}.{}.npy", folder, index, part));
  file.write(npy_header(dtype, shape));
  const std::int64_t bytes = byte_size(shape, dtype);
  std::string piece;
  for (std::int64_t done = 0; done < bytes; done += std::ssize(piece)) {
    piece.resize(std::min(mib, bytes - done));
    read(done, std::as_writable_bytes(std::span(piece)));
    file.write(piece);
  }
  file.commit();
}

}  // namespace npusim
