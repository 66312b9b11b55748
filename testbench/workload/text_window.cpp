#include "testbench/workload/text_window.hpp"

#include <algorithm>
#include <utility>

namespace npusim {

TextWindow::TextWindow(TextReader& reader, std::string start, std::size_t bytes_ahead,
                       std::size_t most_bytes)
    : reader_(&reader),
      buffer_(std::move(start)),
      rest_(buffer_),
      bytes_ahead_(bytes_ahead),
      most_bytes_(most_bytes) {
  advance(0);
}

void TextWindow::advance(std::size_t bytes) {
  line_ += std::ranges::count(rest_.substr(0, bytes), '\n');
  rest_.remove_prefix(std::min(bytes, rest_.size()));
  if (rest_.size() < bytes_ahead_ && !shows_the_end()) show(2 * bytes_ahead_);
}

bool TextWindow::widen() {
  if (shows_the_end() || rest_.size() >= most_bytes_) return false;
  show(std::min(2 * rest_.size(), most_bytes_));
  return true;
}

void TextWindow::show(std::size_t bytes) {
  buffer_.erase(0, buffer_.size() - rest_.size());
  reader_->fill(buffer_, bytes);
  rest_ = buffer_;
}

void TextWindow::skip_any(std::string_view characters) {
  while (!rest_.empty() && characters.find(rest_.front()) != std::string_view::npos) {
    advance(rest_.find_first_not_of(characters));
  }
}

}  // namespace npusim
