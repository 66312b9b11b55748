#include "base/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <utility>

namespace npusim {
namespace {

// Quicker work shows no bar.
constexpr double least_seconds = 0.3;

// A line that wraps cannot be written over.
int bar_width() {
  constexpr int most = 30;
  constexpr int for_words = 50;
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? std::clamp(size.ws_col - for_words, 0, most) : most;
}

std::string format_seconds(double seconds) {
  const auto whole = static_cast<long>(std::min(seconds, 1e9)) + 1;
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::string progress_line(Progress& progress) {
  const double share = progress.share();
  const int width = bar_width();
  const std::string filled(static_cast<std::size_t>(share * width), '#');
  std::string line = width > 0 ? fmt::format("[{:<{}}] ", filled, width) : "";
  line += fmt::format("{}%", static_cast<int>(100 * share));
  if (progress.items() > 1) line += fmt::format(", {}/{}", progress.done(), progress.items());
  // The first moments say little about the rest.
  if (share > 0 && share < 1 && (share >= 0.02 || progress.seconds() > 5)) {
    line += fmt::format(", about {} left", format_seconds(progress.seconds() * (1 / share - 1)));
  }
  return line;
}

// Blanks wipe the old line, since a notebook knows no escape sequence for that.
Watcher progress_bar(const std::function<void(const std::string&)>& write) {
  const auto width = std::make_shared<std::size_t>();
  const auto show = [=](Progress& progress) {
    if (progress.seconds() < least_seconds) return;
    const std::string line = progress_line(progress);
    write(fmt::format("\r{:<{}}", line, *width = std::max(*width, line.size())));
  };
  const auto hide = [=] {
    if (*width > 0) write(fmt::format("\r{:<{}}\r", "", std::exchange(*width, 0)));
  };
  return {.show = show, .hide = hide};
}

Watcher terminal_progress_bar() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return progress_bar([](const std::string& text) { std::fputs(text.c_str(), stderr); });
}

}  // namespace npusim
