#include "base/binary_files.hpp"

#include <array>

#include "base/error.hpp"

namespace npusim {
namespace {

using namespace std::string_view_literals;

struct BinaryKind {
  std::size_t at;
  std::string_view mark;
  std::string_view what;
  std::string_view advice;
  std::string_view member = {};  // a name among its first bytes, which tells it from other archives
};

constexpr std::string_view unpack = "unpack it, and give the file inside";
constexpr std::string_view decompress = "decompress it, or compress it with gzip";
constexpr std::string_view record_a_model =
    "it holds no views. Run the model under npusim.capture() in PyTorch, or profile it on a chip "
    "and give kernel_details.csv to `npusim validate`";
constexpr std::string_view save_as_csv = "save the sheet as CSV";
constexpr std::string_view zip = "PK\3\4";

constexpr auto binary_kinds = std::to_array<BinaryKind>({
    {0, zip, "a PyTorch checkpoint", record_a_model, "/data.pkl"},
    {0, zip, "a spreadsheet", save_as_csv, "xl/worksheets/"},
    {0, zip, "a spreadsheet or another Office file", save_as_csv, "[Content_Types].xml"},
    {0, zip, "a spreadsheet", save_as_csv, "opendocument.spreadsheet"},
    {0, zip, "a zip archive", unpack},
    {0, "PK\5\6", "a zip archive", "it is empty"},
    {257, "ustar\0"sv, "a tar archive", unpack},
    {257, "ustar  \0"sv, "a tar archive", unpack},
    {0, "7z\xBC\xAF\x27\x1C", "a 7-Zip archive", unpack},
    {0, "Rar!\x1A\x07", "a RAR archive", unpack},
    {0, "\xFD\x37zXZ\0"sv, "an xz archive", decompress},
    {0, "\x28\xB5\x2F\xFD", "a Zstandard archive", decompress},
    {0, "BZh", "a bzip2 archive", decompress, "1AY&SY"},
    {0, "\x1F\x8B", "gzipped twice", "decompress it once"},
    {0, "\xD0\xCF\x11\xE0", "a spreadsheet or another Office file", save_as_csv},
    {0, "SQLite format 3\0"sv, "an SQLite database",
     "export the profile as text, and give kernel_details.csv to `npusim validate`"},
    {0, "\x93NUMPY", "a NumPy array", "name it as the `data` of a case"},
    {0, "\177ELF", "a program", "run it with `npusim exec`"},
    // A model is a protocol buffer whose first field, a number, is its version.
    {0, "\x08", "an ONNX model, or a like protocol buffer", record_a_model},
    {6, "\0\0{\""sv, "a safetensors file", record_a_model},
});

}  // namespace

void refuse_binary_file(const std::string& name, std::string_view start) {
  for (const auto& [at, mark, what, advice, member] : binary_kinds) {
    if (at > start.size() || !start.substr(at).starts_with(mark)) continue;
    if (start.find(member) != std::string_view::npos) fail("{} is {}; {}", name, what, advice);
  }
}

}  // namespace npusim
