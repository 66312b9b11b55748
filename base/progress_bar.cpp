#include "base/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <utility>

namespace npusim {
namespace {

constexpr std::size_t bar_width = 30;
// Quicker work shows no bar.
constexpr double least_seconds = 0.3;

std::string format_seconds(double seconds) {
  const auto whole = static_cast<long>(std::min(seconds, 1e9)) + 1;
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::string progress_line(Progress& progress) {
  const double share = progress.share();
  std::string line = fmt::format(
      "[{:<{}}] ", std::string(static_cast<std::size_t>(share * bar_width), '#'), bar_width);
  line += progress.items() > 1 ? fmt::format("{}/{}", progress.done(), progress.items())
                               : fmt::format("{}%", static_cast<int>(100 * share));
  if (share > 0 && share < 1) {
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
