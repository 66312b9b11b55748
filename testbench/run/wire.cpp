#include "testbench/run/wire.hpp"

#include <cstring>
#include <map>
#include <type_traits>
#include <utility>

#include "base/error.hpp"

namespace npusim {
namespace {

// A struct's members are counted by trying initializers, so one that is added travels unasked.
struct AnyMember {
  template <class T>
  operator T&() const {
    std::abort();
  }
};

template <class T, class... Members>
constexpr std::size_t member_count() {
  if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
    return member_count<T, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

template <class T, class Visit>
void visit_members(T& value, Visit& visit) {
  constexpr std::size_t count = member_count<T>();
  static_assert(count <= 22, "lengthen the list below");
  // clang-format off
#define NPUSIM_MEMBERS(size, ...) \
  if constexpr (count == (size)) { auto& [__VA_ARGS__] = value; visit(__VA_ARGS__); }
  NPUSIM_MEMBERS(1, a)
  NPUSIM_MEMBERS(2, a, b)
  NPUSIM_MEMBERS(3, a, b, c)
  NPUSIM_MEMBERS(4, a, b, c, d)
  NPUSIM_MEMBERS(5, a, b, c, d, e)
  NPUSIM_MEMBERS(6, a, b, c, d, e, f)
  NPUSIM_MEMBERS(7, a, b, c, d, e, f, g)
  NPUSIM_MEMBERS(8, a, b, c, d, e, f, g, h)
  NPUSIM_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  NPUSIM_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  NPUSIM_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  NPUSIM_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  NPUSIM_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  NPUSIM_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  NPUSIM_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  NPUSIM_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  NPUSIM_MEMBERS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  NPUSIM_MEMBERS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  NPUSIM_MEMBERS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  NPUSIM_MEMBERS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  NPUSIM_MEMBERS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  NPUSIM_MEMBERS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
#undef NPUSIM_MEMBERS
  // clang-format on
}

// Walks a value in one direction or the other. `Bytes` is called with each run of plain bytes, and
// either reads or overwrites it.
template <class Bytes>
class Walker {
 public:
  explicit Walker(Bytes bytes) : bytes_(std::move(bytes)) {}

  template <class... Values>
  void operator()(Values&... values) {
    (walk(values), ...);
  }

 private:
  template <class T>
  T exchange(T value) {
    walk(value);
    return value;
  }

  template <class T>
  void walk(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_(&value, sizeof value);
    } else {
      visit_members(value, *this);
    }
  }

  void walk(std::string& text) {
    text.resize(exchange(text.size()));
    bytes_(text.data(), text.size());
  }

  template <class T>
  void walk(std::vector<T>& values) {
    values.resize(exchange(values.size()));
    for (T& value : values) walk(value);
  }

  template <class Key, class T>
  void walk(std::map<Key, T>& map) {
    std::vector<std::pair<Key, T>> entries(map.begin(), map.end());
    entries.resize(exchange(entries.size()));
    for (auto& [key, value] : entries) (*this)(key, value);
    map = {entries.begin(), entries.end()};
  }

  template <class T>
  void walk(std::optional<T>& value) {
    if (exchange(value.has_value())) walk(value ? *value : value.emplace());
  }

  template <class... Ts>
  void walk(std::variant<Ts...>& value) {
    const std::size_t wanted = exchange(value.index());
    std::size_t index = 0;
    ((index++ == wanted && value.index() != wanted ? void(value = Ts{}) : void()), ...);
    std::visit(*this, value);
  }

  void walk(Chip& chip) {
    (*this)(chip.name, chip.preset, chip.family, chip.fitted_keys);
#define NPUSIM_PARAMETER(type, member, ...) walk(chip.member);
#include "npu_model/chip/parameters.def"
#undef NPUSIM_PARAMETER
  }

  Bytes bytes_;
};

template <class T>
std::string to_bytes(T value) {
  std::string bytes;
  Walker([&bytes](const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
  })(value);
  return bytes;
}

template <class T>
T from_bytes(std::string_view bytes) {
  T value;
  Walker([&bytes](void* data, std::size_t size) {
    if (size > bytes.size()) fail(ErrorCode::internal, "a worker's message ends early");
    std::memcpy(data, bytes.data(), size);
    bytes.remove_prefix(size);
  })(value);
  return value;
}

}  // namespace

std::string encode(const NumberedJob& job) { return to_bytes(job); }
std::string encode(const Result& result) { return to_bytes(result); }
NumberedJob decode_job(std::string_view bytes) { return from_bytes<NumberedJob>(bytes); }
Result decode_result(std::string_view bytes) { return from_bytes<Result>(bytes); }

}  // namespace npusim
