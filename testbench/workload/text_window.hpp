// The part of a long text that a reader has come to, with enough of what follows.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text_file.hpp"

namespace npusim {

class TextWindow {
 public:
  // Of a whole text, which must outlive this.
  explicit TextWindow(std::string_view text) : rest_(text) {}
  // Of `start` and what the reader still has.
  TextWindow(TextReader& reader, std::string start, std::size_t bytes_ahead,
             std::size_t most_bytes);
  TextWindow(const TextWindow&) = delete;
  TextWindow& operator=(const TextWindow&) = delete;

  // At least `bytes_ahead`, or all that is left. It lasts until the next move.
  std::string_view rest() const { return rest_; }
  bool shows_the_end() const { return reader_ == nullptr || reader_->ended(); }
  std::size_t most_bytes() const { return most_bytes_; }
  std::int64_t line() const { return line_; }  // of the first character of `rest`, from 1

  void advance(std::size_t bytes);
  // Shows more, unless it shows `most_bytes` already. Returns whether it did.
  bool widen();
  void skip_any(std::string_view characters);

 private:
  void show(std::size_t bytes);

  TextReader* reader_ = nullptr;
  std::string buffer_;
  std::string_view rest_;
  std::size_t bytes_ahead_ = 0;
  std::size_t most_bytes_ = 0;
  std::int64_t line_ = 1;
};

}  // namespace npusim
