#include "testbench/reference/generated.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/vector_clones.hpp"
#include "testbench/reference/numbers.hpp"

namespace npusim::reference {
namespace {

using Word = std::uint32_t;

// The hash works on 32 bits, which vectorises well. An index's upper half changes the seed, so
// that an offset cut to 32 bits still shows.
Word seed_at(Seed seed, std::int64_t index) {
  return static_cast<Word>(seed) + static_cast<Word>(index >> 32) * 0x632be5abU;
}

[[gnu::always_inline]] inline Word hash(Word seed, Word index, Word part = 0) {
  Word x = index * 0x9e3779b1U + seed + part * 0x68e31da5U;
  x ^= x >> 15;
  return x * 0x2c1b3c6dU;
}

// Two sources of indices. They count in 32 bits, so that a vector register holds twice as many.
struct Counted {
  Word first;
  Word next() { return first++; }
};
struct Listed {
  Word base;
  const Word* offsets;
  Word next() { return base + *offsets++; }
};

// The top bits of a product are the well-mixed ones.
template <class Narrow, int Bits, class Indices>
[[gnu::always_inline]] inline void hash_narrow(Word seed, Indices indices, std::int64_t count,
                                               std::byte* __restrict out) {
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<Narrow>(hash(seed, indices.next()) >> (32 - Bits));
    std::memcpy(out + i * sizeof value, &value, sizeof value);
  }
}

template <Word Parts, class Indices>
[[gnu::always_inline]] inline void hash_wide(Word seed, Indices indices, std::int64_t count,
                                             std::byte* __restrict out) {
  for (std::int64_t i = 0; i < count; ++i) {
    const Word index = indices.next();
    for (Word part = 0; part < Parts; ++part) {
      Word value = hash(seed, index, part);
      value ^= value >> 16;
      std::memcpy(out + (i * Parts + part) * sizeof value, &value, sizeof value);
    }
  }
}

template <class Indices>
[[gnu::always_inline]] inline void hash_elements(DType dtype, Word seed, Indices indices,
                                                 std::int64_t count, std::byte* out) {
  if (dtype == DType::boolean) return hash_narrow<std::uint8_t, 1>(seed, indices, count, out);
  switch (element_bytes(dtype)) {
    case 1: return hash_narrow<std::uint8_t, 8>(seed, indices, count, out);
    case 2: return hash_narrow<std::uint16_t, 16>(seed, indices, count, out);
    case 4: return hash_wide<1>(seed, indices, count, out);
    case 8: return hash_wide<2>(seed, indices, count, out);
    default: return hash_wide<4>(seed, indices, count, out);
  }
}

NPUSIM_WIDE_CLONES void hash_run(DType dtype, Word seed, Word first, std::int64_t count,
                                 std::byte* out) {
  hash_elements(dtype, seed, Counted{first}, count, out);
}

NPUSIM_WIDE_CLONES void hash_pattern(DType dtype, Word seed, Word base, const Word* offsets,
                                     std::int64_t count, std::byte* out) {
  hash_elements(dtype, seed, Listed{base, offsets}, count, out);
}

struct Choices {
  std::vector<std::uint64_t> values;  // fewer than 65,536
  Word threshold = 0;                 // a draw up to this takes one
  std::uint64_t kept_bits = 0;        // of the other elements
};

// Drawing and looking up are loops of their own, since only the first is worth vector instructions.
template <class Bits, class Indices>
[[gnu::always_inline]] inline void choose_as(const Choices& choices, Word seed, Indices indices,
                                             std::int64_t count, std::byte* __restrict out) {
  constexpr std::int64_t block = 256;
  const auto size = static_cast<Word>(choices.values.size());
  const Word threshold = choices.threshold;
  const auto kept_bits = static_cast<Bits>(choices.kept_bits);
  const std::uint64_t* const values = choices.values.data();
  for (std::int64_t done = 0; done < count; done += block, out += block * sizeof(Bits)) {
    const std::int64_t part = std::min(block, count - done);
    std::array<Word, block> draws;
    std::array<Word, block> places;
    std::array<Bits, block> chosen;
    for (std::int64_t i = 0; i < part; ++i) {
      // Hashed twice: the signs of long sums must not follow the indices.
      const Word mixed = hash(seed, indices.next());
      draws[i] = hash(0, mixed ^ (mixed >> 16));
      const Word share = hash(1, draws[i] ^ (draws[i] >> 16));
      places[i] = ((share >> 16) * size + ((share & 0xffff) * size >> 16)) >> 16;
    }
    for (std::int64_t i = 0; i < part; ++i) chosen[i] = static_cast<Bits>(values[places[i]]);
    for (std::int64_t i = 0; i < part; ++i) {
      Bits bits = 0;
      std::memcpy(&bits, out + i * sizeof bits, sizeof bits);
      const auto mask = static_cast<Bits>(draws[i] <= threshold ? -1 : 0);
      bits = static_cast<Bits>((chosen[i] & mask) | (bits & kept_bits & ~mask));
      std::memcpy(out + i * sizeof bits, &bits, sizeof bits);
    }
  }
}

template <class Indices>
[[gnu::always_inline]] inline void choose(const Choices& choices, DType dtype, Word seed,
                                          Indices indices, std::int64_t count, std::byte* out) {
  hash_elements(dtype, seed, indices, count, out);
  switch (element_bytes(dtype)) {
    case 1: return choose_as<std::uint8_t>(choices, seed, indices, count, out);
    case 2: return choose_as<std::uint16_t>(choices, seed, indices, count, out);
    case 4: return choose_as<std::uint32_t>(choices, seed, indices, count, out);
    default: return choose_as<std::uint64_t>(choices, seed, indices, count, out);
  }
}

NPUSIM_WIDE_CLONES void choose_run(const Choices& choices, DType dtype, Word seed, Word first,
                                   std::int64_t count, std::byte* out) {
  choose(choices, dtype, seed, Counted{first}, count, out);
}

NPUSIM_WIDE_CLONES void choose_pattern(const Choices& choices, DType dtype, Word seed, Word base,
                                       const Word* offsets, std::int64_t count, std::byte* out) {
  choose(choices, dtype, seed, Listed{base, offsets}, count, out);
}

class RandomBits : public Array {
 public:
  RandomBits(DType dtype, Seed seed) : Array(dtype), seed_(seed) {}

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    while (count > 0) {
      const std::int64_t piece = std::min(count, (first | 0xffffffff) + 1 - first);
      make_run(seed_at(seed_, first), static_cast<Word>(first), piece, out);
      first += piece;
      count -= piece;
      out += piece * item_bytes();
    }
  }

  void gather(std::int64_t base, const Pattern& pattern, std::int64_t first, std::int64_t count,
              std::byte* out) const override {
    const std::int64_t lowest = std::max<std::int64_t>(base + pattern.reach.first, 0);
    if (lowest >> 32 == (base + pattern.reach.last) >> 32) {
      make_pattern(seed_at(seed_, lowest), static_cast<Word>(base), &pattern.low_words[first],
                   count, out);
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      read(base + pattern.offsets[first + i], 1, out + i * item_bytes());
    }
  }

 protected:
  virtual void make_run(Word seed, Word first, std::int64_t count, std::byte* out) const {
    hash_run(dtype(), seed, first, count, out);
  }
  virtual void make_pattern(Word seed, Word base, const Word* offsets, std::int64_t count,
                            std::byte* out) const {
    hash_pattern(dtype(), seed, base, offsets, count, out);
  }

 private:
  Seed seed_;
};

// Replaces a share of the random bits by numbers from a list; the rest stay, or become zero.
class RandomChoice final : public RandomBits {
 public:
  struct Recipe {
    std::vector<double> numbers;
    double share = 1;
    bool zero_rest = false;
  };

  RandomChoice(DType dtype, Seed seed, const Recipe& recipe)
      : RandomBits(dtype, seed),
        choices_{.threshold = static_cast<Word>(recipe.share * 0xffffffff),
                 .kept_bits = recipe.zero_rest ? 0 : ~std::uint64_t{0}} {
    for (const double number : recipe.numbers) {
      from_double(number, dtype, reinterpret_cast<std::byte*>(&choices_.values.emplace_back()));
    }
  }

 private:
  void make_run(Word seed, Word first, std::int64_t count, std::byte* out) const override {
    choose_run(choices_, dtype(), seed, first, count, out);
  }
  void make_pattern(Word seed, Word base, const Word* offsets, std::int64_t count,
                    std::byte* out) const override {
    choose_pattern(choices_, dtype(), seed, base, offsets, count, out);
  }

  Choices choices_;
};

}  // namespace

ArrayPtr random_bits(DType dtype, Seed seed) { return std::make_shared<RandomBits>(dtype, seed); }

ArrayPtr random_numbers(DType dtype, Seed seed) {
  if (element_bytes(dtype) == 1) return random_bits(dtype, seed);
  RandomChoice::Recipe recipe{.share = 0.75};
  for (int step = -64; step < 256; ++step) recipe.numbers.push_back(step * 0.75);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // The last two round another way through float32 than they do directly.
  for (const double edge :
       {128.0, 255.5, 300.0, 32768.0, 65519.0, 65520.0, 1e5, 0x1p31, 0x1p32 + 5, 0x1p63, 0x1p64,
        0x1.ffp127, 1e39, infinity, std::nan(""), 0x1.002000001p0, 0x1.0100001p30}) {
    recipe.numbers.insert(recipe.numbers.end(), {edge, -edge});
  }
  recipe.numbers.resize(400);  // zeros, for casts to bool
  return std::make_shared<RandomChoice>(dtype, seed, recipe);
}

ArrayPtr random_tame_numbers(DType dtype, Seed seed) {
  if (element_bytes(dtype) == 1) return random_bits(dtype, seed);
  RandomChoice::Recipe recipe;
  for (int step = -3000; step < 5000; ++step) recipe.numbers.push_back(step / 1000.0);
  return std::make_shared<RandomChoice>(dtype, seed, recipe);
}

ArrayPtr random_small_numbers(DType dtype, Seed seed) {
  if (element_bytes(dtype) == 1 || !is_castable(dtype)) return random_bits(dtype, seed);
  RandomChoice::Recipe recipe;
  for (int step = -255; step <= 255; ++step) {
    recipe.numbers.push_back(is_float(dtype) ? step / 2048.0 : std::abs(step) % 128);
  }
  return std::make_shared<RandomChoice>(dtype, seed, recipe);
}

ArrayPtr random_addends(DType dtype, Seed seed, std::int64_t terms) {
  // Keeps the first integer that the type cannot hold ten standard deviations away.
  const double variance = std::pow(std::ldexp(0.1, precision_bits(dtype)), 2);
  const double share = std::min(0.75, variance / static_cast<double>(terms + 1));
  return std::make_shared<RandomChoice>(dtype, seed, RandomChoice::Recipe{{-1, 1}, share, true});
}

}  // namespace npusim::reference
