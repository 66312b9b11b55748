#include "testbench/workload/npy.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/output_file.hpp"

namespace npusim {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string npy_file(const std::string& bytes) {
  const std::string path =
      fmt::format("{}npusim_{}.npy", ::testing::TempDir(),
                  ::testing::UnitTest::GetInstance()->current_test_info()->name());
  write_file(path, bytes);
  return path;
}

std::string npy_bytes(const std::string& code, const std::string& fortran, const std::string& shape,
                      const std::string& data) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}}}\n", code, fortran, shape);
  return "\x93NUMPY\x02\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + data;
}

std::string npy_elements(const std::string& bytes, DType dtype, std::int64_t first) {
  NpyReader reader(npy_file(bytes), dtype);
  std::string data((reader.elements() - first) * element_bytes(dtype), 0);
  reader.read(first, std::as_writable_bytes(std::span(data)));
  return data;
}

TEST(Npy, HeaderIsWhatNumPyExpects) {
  const std::string header = npy_header(DType::bfloat16, {3});
  EXPECT_EQ(header.size() % 64, 0);
  EXPECT_EQ(header.substr(0, 10), "\x93NUMPY\x01\0\x76\0"s);
  EXPECT_THAT(header, HasSubstr("{'descr': '<u2', 'fortran_order': False, 'shape': (3,), }"));
  EXPECT_EQ(NpyReader(npy_file(npy_header(DType::boolean, {}) + "x"), DType::boolean).shape(),
            Dims{});
  EXPECT_EQ(npy_elements(header + "aabbcc", DType::bfloat16, 1), "bbcc");
}

TEST(Npy, UndoesByteOrderAndFortranOrder) {
  EXPECT_EQ(npy_elements(npy_bytes(">i2", "False", "(2,)", "abcd"), DType::int16, 0), "badc");
  EXPECT_EQ(npy_elements(npy_bytes(">c8", "False", "(1,)", "abcdefgh"), DType::complex64, 0),
            "dcbahgfe");
  EXPECT_EQ(npy_elements(npy_bytes("|i1", "True", "(2, 3)", "adbecf"), DType::int8, 1), "bcdef");
  EXPECT_EQ(npy_elements(npy_bytes("<V2", "False", "(1,)", "ab"), DType::bfloat16, 0), "ab");
}

TEST(Npy, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> table{
      {"", "too short"},
      {"PK\x03\x04 and more", ".npz"},
      {"1.0, 2.0, 3.0", "not a .npy file"},
      {npy_bytes("<f2", "False", "(1,)", "ab"), "holds float16, but the case needs bfloat16"},
      {npy_bytes("|O", "False", "(1,)", "ab"), "plain numbers"},
      {npy_bytes("<u2", "False", "(2,)", "ab"), "2 of 4 bytes"},
      {npy_bytes("<u2", "False", "(x,)", "ab"), "damaged"},
      {npy_bytes("<u2", "True", "(4294967296, 4294967296)", ""), "64 bits"},
  };
  for (const auto& row : table) {
    EXPECT_THAT([&] { npy_elements(row.first, DType::bfloat16, 0); },
                ThrowsMessage<Error>(HasSubstr(row.second)));
  }
}

}  // namespace
}  // namespace npusim
