#include "testbench/workload/npy.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace npusim {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::int64_t max_header_bytes = 64 * kib;
constexpr std::size_t max_numpy_axes = 64;

// NumPy's letter for the kind of a type; 0 when it lacks the type.
char numpy_kind(DType dtype) {
  using enum DType;
  switch (dtype) {
    case boolean: return 'b';
    case int8:
    case int16:
    case int32:
    case int64: return 'i';
    case uint8:
    case uint16:
    case uint32:
    case uint64: return 'u';
    case float16:
    case float32:
    case float64: return 'f';
    case complex64:
    case complex128: return 'c';
    default: return 0;
  }
}

// Such as "<f2".
std::string type_code(DType dtype) {
  const char kind = numpy_kind(dtype);
  const std::int64_t bytes = element_bytes(dtype);
  return fmt::format("{}{}{}", bytes == 1 ? '|' : '<', kind != 0 ? kind : 'u', bytes);
}

void check_type(std::string_view code, DType dtype) {
  if (code.size() >= 3 && code.substr(2) == std::to_string(element_bytes(dtype))) {
    const char kind = code[1];
    const bool stand_in = numpy_kind(dtype) == 0 && (kind == 'i' || code.ends_with("f1"));
    if (kind == numpy_kind(dtype) || kind == 'u' || kind == 'V' || stand_in) return;
  }
  for (const DType held : all_dtypes()) {
    if (numpy_kind(held) != 0 && code.ends_with(type_code(held).substr(1))) {
      fail("it holds {}, but the case needs {}", dtype_name(held), dtype_name(dtype));
    }
  }
  fail("it does not hold plain numbers, and the case needs {}", dtype_name(dtype));
}

std::string read_exactly(std::istream& file, std::int64_t count) {
  std::string bytes(count, 0);
  if (!file.read(bytes.data(), count)) fail("it is too short for a .npy file");
  return bytes;
}

std::string read_header(std::istream& file) {
  const std::string start = read_exactly(file, npy_magic.size() + 2);
  if (start.starts_with("PK")) fail("it is a .npz archive; save the one array with numpy.save");
  if (!start.starts_with(npy_magic)) fail("it is not a .npy file");
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) fail("its format version, {}, is unknown", version);
  const std::string length_bytes = read_exactly(file, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > max_header_bytes) fail("its header is implausibly long");
  std::string header = read_exactly(file, length);
  std::ranges::replace(header, '"', '\'');
  return header;
}

// The header is a Python dictionary; this is the text from a key's value on.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(fmt::format("'{}'", key)));
  if (colon == std::string_view::npos) fail("its header has no {}", key);
  return trim(header.substr(colon + 1));
}

Dims parse_shape(std::string_view text) {
  if (!text.starts_with('(')) fail("the shape in its header is damaged");
  Dims shape;
  for (text = trim(text.substr(1)); !text.starts_with(')');) {
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extent);
    if (error != std::errc{}) fail("the shape in its header is damaged");
    if (shape.size() == max_numpy_axes) fail("its shape has over {} axes", max_numpy_axes);
    shape.push_back(extent);
    text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.data()), text.size()));
  }
  return shape;
}

}  // namespace

std::string npy_header(DType dtype, const Dims& shape) {
  std::string extents;
  for (const std::int64_t extent : shape) extents += fmt::format("{}, ", extent);
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}",
                                   type_code(dtype), trim(extents));
  constexpr std::int64_t lead_bytes = 10;
  header.resize(round_up(lead_bytes + std::ssize(header) + 1, 64) - lead_bytes, ' ');
  header.back() = '\n';
  const auto byte = [](std::size_t value) { return static_cast<char>(value & 0xFF); };
  return std::string(npy_magic) + byte(1) + byte(0) + byte(header.size()) +
         byte(header.size() >> 8) + header;
}

NpyReader::NpyReader(const std::string& path, DType dtype, std::string name)
    : name_(std::move(name)), file_(path, std::ios::binary), element_bytes_(element_bytes(dtype)) {
  if (!file_) fail("cannot read {}: {}", name_, std::strerror(errno));
  try {
    if (element_bytes_ == 0) fail("{} has no element size", dtype_name(dtype));
    const std::string header = read_header(file_);
    std::string_view code = header_value(header, "descr");
    code = code.starts_with('\'') ? code.substr(1, code.find('\'', 1) - 1) : "";
    check_type(code, dtype);
    if (code[0] == '>') swap_bytes_ = code[1] == 'c' ? element_bytes_ / 2 : element_bytes_;
    shape_ = parse_shape(header_value(header, "shape"));

    data_start_ = file_.tellg();
    const std::int64_t needed = byte_size(shape_, dtype);
    const std::int64_t held = std::int64_t{file_.seekg(0, std::ios::end).tellg()} - data_start_;
    if (held < needed) fail("it is cut short: {} of {} bytes of data are there", held, needed);
    fortran_order_ = header_value(header, "fortran_order").starts_with("True");
  } catch (const Error& error) {
    fail("cannot use {}: {}", name_, error.what());
  }
}

void NpyReader::read(std::int64_t first_element, std::span<std::byte> bytes) {
  const std::int64_t count = std::ssize(bytes) / element_bytes_;
  if (first_element < 0 || count > elements() - first_element) {
    fail("{} holds {} elements, and {} are needed", name_, elements(), first_element + count);
  }
  if (!fortran_order_) {
    read_stored(first_element, bytes);
    return;
  }
  // Not before now, so that a caller can refuse the shape before memory is spent on it.
  if (column_major_.empty()) {
    column_major_.resize(elements() * element_bytes_);
    read_stored(0, column_major_);
  }
  for (std::int64_t index = 0; index < count; ++index) {
    std::int64_t rest = first_element + index;
    std::int64_t stored = 0;
    for (auto extent = shape_.rbegin(); extent != shape_.rend(); ++extent) {
      stored = stored * *extent + rest % *extent;
      rest /= *extent;
    }
    std::memcpy(&bytes[index * element_bytes_], &column_major_[stored * element_bytes_],
                element_bytes_);
  }
}

void NpyReader::read_stored(std::int64_t first_element, std::span<std::byte> bytes) {
  file_.seekg(data_start_ + first_element * element_bytes_);
  if (!file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    fail("cannot read {}: it ends too early", name_);
  }
  for (std::int64_t at = 0; swap_bytes_ > 1 && at + swap_bytes_ <= std::ssize(bytes);
       at += swap_bytes_) {
    std::ranges::reverse(bytes.subspan(at, swap_bytes_));
  }
}

}  // namespace npusim
