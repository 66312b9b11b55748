// Runs lambdas as kernels, and compares what they leave with plain numbers.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

namespace rig {

using namespace AscendC;

using Number = long double;  // holds every element exactly, even those of 64 bits
using Values = std::vector<Number>;
using Bytes = std::vector<uint8_t>;

inline Values series(int count, const std::function<Number(int)>& at) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = at(i);
  return values;
}
inline Values ramp(int count, int first = 0) {
  return series(count, [=](int i) { return first + i; });
}

// Integers wrap, as in C++.
template <class T>
Bytes encoded(const Values& values) {
  using Via = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  Bytes bytes(values.size() * sizeof(T));
  for (size_t i = 0; i < values.size(); ++i) {
    const T element = static_cast<T>(static_cast<Via>(values[i]));
    std::memcpy(&bytes[i * sizeof(T)], &element, sizeof(T));
  }
  return bytes;
}
template <class T>
Values decoded(const Bytes& bytes) {
  using Via = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  Values values(bytes.size() / sizeof(T));
  for (size_t i = 0; i < values.size(); ++i) {
    T element;
    std::memcpy(static_cast<void*>(&element), &bytes[i * sizeof(T)], sizeof(T));
    values[i] = static_cast<Via>(element);
  }
  return values;
}
template <class T>
Values held_as(const Values& values) {
  return decoded<T>(encoded<T>(values));
}

inline constexpr Number any = NAN;  // where the specification leaves an element open

inline testing::AssertionResult same(const Values& got, const Values& want, Number relative = 0) {
  if (got.size() != want.size()) return testing::AssertionFailure() << got.size() << " elements";
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isnan(want[i]) || got[i] == want[i]) continue;
    if (std::fabs(got[i] - want[i]) <= relative * std::fabs(want[i])) continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << got[i] << ", not " << want[i];
  }
  return testing::AssertionSuccess();
}
#define EXPECT_SAME(...) EXPECT_TRUE(::rig::same(__VA_ARGS__))

class Device : public testing::Environment {
  void SetUp() override {
    ASSERT_EQ(aclInit(nullptr), ACL_SUCCESS);
    ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  }
  void TearDown() override {
    aclrtResetDevice(0);
    aclFinalize();
  }
};
inline const auto* const device = testing::AddGlobalTestEnvironment(new Device);

inline void finish() { EXPECT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS); }

class Memory {
 public:
  explicit Memory(const Bytes& bytes) : size_(bytes.size()) {
    aclrtMalloc(&data_, size_, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data_, size_, bytes.data(), size_, ACL_MEMCPY_HOST_TO_DEVICE);
  }
  Memory(const Memory&) = delete;
  ~Memory() { aclrtFree(data_); }

  template <class T>
  GlobalTensor<T> as() const {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<T*>(data_), size_ / sizeof(T));
    return tensor;
  }
  Bytes bytes() const {
    Bytes bytes(size_);
    aclrtMemcpy(bytes.data(), size_, data_, size_, ACL_MEMCPY_DEVICE_TO_HOST);
    return bytes;
  }

 private:
  void* data_ = nullptr;
  size_t size_;
};

template <class T>
struct Array : Memory {
  explicit Array(const Values& values) : Memory(encoded<T>(values)) {}
  GlobalTensor<T> gm() const { return as<T>(); }
  Values read() const { return decoded<T>(bytes()); }
};

template <class Body>
__global__ __mix__(0, 1) void run(Body body) {
  body();
}
template <class Body>
void launch(uint32_t blocks, Body body) {
  run<<<blocks, nullptr, nullptr>>>(body);
  finish();
}

// The unified buffer in parts of 32 KiB.
template <class T>
LocalTensor<T> ub(uint32_t part = 0, uint32_t size = 32768 / sizeof(T)) {
  return LocalTensor<T>(TPosition::VECCALC, part * 32768, size);
}

inline void load(uint32_t part, GlobalTensor<uint8_t> from) {
  DataCopyPad(ub<uint8_t>(part), from, DataCopyExtParams(1, from.GetSize(), 0, 0, 0), {});
  PipeBarrier<PIPE_ALL>();
}
inline void store(GlobalTensor<uint8_t> to, uint32_t part) {
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(to, ub<uint8_t>(part), DataCopyExtParams(1, to.GetSize(), 0, 0, 0));
}

// What `body(d, a, b)` leaves in d. The three are parts 0 to 2, and start with the given values.
template <class D, class A = D, class B = A, class Body>
Values in_ub(const Values& d, const Values& a, const Values& b, Body body) {
  const Memory result(encoded<D>(d)), left(encoded<A>(a)), right(encoded<B>(b));
  launch(1, [body, d = result.as<uint8_t>(), a = left.as<uint8_t>(), b = right.as<uint8_t>()] {
    load(0, d), load(1, a), load(2, b);
    body(ub<D>(0, d.GetSize() / sizeof(D)), ub<A>(1), ub<B>(2));
    store(d, 0);
  });
  return decoded<D>(result.bytes());
}
template <class D, class A = D, class Body>
Values in_ub(const Values& d, const Values& a, Body body) {
  return in_ub<D, A>(d, a, {0}, [body](auto d, auto a, auto /*b*/) { body(d, a); });
}

// A kernel notes its line, what it saw and what it should have seen. The host compares them.
class Notes {
 public:
  explicit Notes(GlobalTensor<int64_t> words) : words_(words) {}
  [[gnu::noinline]] void add(int64_t line, int64_t got, int64_t want) {
    for (const int64_t word : {line, got, want}) words_.SetValue(next_++, word);
  }

 private:
  GlobalTensor<int64_t> words_;
  uint32_t next_ = 0;
};
#define EXPECT_ON_CORE(got, want) notes.add(__LINE__, got, want)

inline void expect_notes(const Values& words) {
  EXPECT_NE(words[0], 0) << "the kernel noted nothing";
  for (size_t i = 0; i < words.size(); i += 3) {
    EXPECT_EQ(words[i + 1], words[i + 2]) << "on line " << words[i];
  }
}
template <class Body>
void on_core(Body body) {
  const Array<int64_t> words(Values(3 * 128));
  launch(1, [body, gm = words.gm()] {
    Notes notes(gm);
    body(notes);
  });
  expect_notes(words.read());
}

template <class... Types, class Check>
void for_types(Check check) {
  (check.template operator()<Types>(), ...);
}

}  // namespace rig
