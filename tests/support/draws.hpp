// Random choices, for use inside a RapidCheck property.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace npusim::draws {

inline std::int64_t between(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <class T>
T one_of(std::initializer_list<T> values) {
  return values.begin()[between(0, std::ssize(values) - 1)];
}

}  // namespace npusim::draws
