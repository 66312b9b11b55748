#include "testbench/run/dump.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/output_file.hpp"
#include "testbench/workload/npy.hpp"

namespace npusim {
namespace {

namespace fs = std::filesystem;

// Lists the files that a dump wrote, with their checksums. Only those may be removed.
constexpr std::string_view dump_list_name = ".npusim-dump";

std::string dump_list_line(const fs::path& file, const std::string& checksum) {
  return fmt::format("{} {}", file.filename().string(), checksum);
}

std::vector<fs::path> earlier_dump(const fs::path& folder) {
  std::set<std::string> listed;
  std::ifstream list(folder / dump_list_name);
  for (std::string line; std::getline(list, line);) listed.insert(line);

  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    if (file.filename() == dump_list_name || !is_dump_file_name(file.filename().string())) continue;
    if (entry.is_symlink() || !listed.contains(dump_list_line(file, file_checksum(file)))) {
      fail("{} is not known to be an earlier dump's, so it must stay; dump to another folder",
           file.string());
    }
    files.push_back(file);
  }
  return files;
}

}  // namespace

bool is_dump_file_name(std::string_view name) {
  const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
  const std::string_view rest = name.substr(digits);
  return digits > 0 ? rest == ".src.npy" || rest == ".dst.npy" || rest == ".out.npy"
                    : name == dump_list_name;
}

LockedFile claim_dump_folder(const std::string& folder) {
  try {
    fs::create_directories(folder);
    const fs::path list = fs::path(folder) / dump_list_name;
    if (fs::is_symlink(list)) fail("{} is a link; dump to another folder", list.string());
    std::optional<LockedFile> lock = LockedFile::open(list);
    if (!lock) fail("another run is dumping to {}", folder);
    require_writable(list);
    for (const fs::path& file : earlier_dump(folder)) fs::remove(file);
    fs::resize_file(list, 0);
    return std::move(*lock);
  } catch (const fs::filesystem_error& error) {
    fail("cannot dump to {}: {}", folder, error.code().message());
  }
}

void dump_array(const std::string& folder, std::int64_t index, std::string_view part, DType dtype,
                const Dims& shape, const Fill& read) {
  OutputFile file(fmt::format("{}/{}.{}.npy", folder, index, part));
  Checksum checksum;
  const auto write = [&](std::string_view bytes) {
    file.write(bytes);
    checksum.add(bytes);
  };
  write(npy_header(dtype, shape));
  const std::int64_t size = byte_size(shape, dtype);
  std::string piece;
  for (std::int64_t done = 0; done < size; done += std::ssize(piece)) {
    piece.resize(std::min(mib, size - done));
    read(done, std::as_writable_bytes(std::span(piece)));
    write(piece);
  }
  // Before the file appears, so that Ctrl-C leaves none unlisted; and in one short write, so that
  // the lines of several workers stay whole.
  std::ofstream list(fs::path(folder) / dump_list_name, std::ios::app);
  list << dump_list_line(file.path(), checksum.text()) + '\n' << std::flush;
  if (!list) fail("cannot write {}/{}", folder, dump_list_name);
  file.commit();
}

}  // namespace npusim
