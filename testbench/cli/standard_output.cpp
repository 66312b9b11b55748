#include "testbench/cli/standard_output.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/output_file.hpp"
#include "base/progress.hpp"

namespace npusim {
namespace {

bool outliving = false;
int print_error = 0;

}  // namespace

void print_output(std::string_view text) {
  static const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  if (on_terminal) hide_progress();
  if (print_error == 0) print_error = write_all(STDOUT_FILENO, text);
  if (print_error == 0 || outliving) return;
  if (print_error == EPIPE) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  finish_standard_output();
}

void outlive_standard_output() { outliving = true; }

void finish_standard_output() {
  outliving = false;
  const int error = std::exchange(print_error, 0);
  if (error != 0 && error != EPIPE) {
    fail("cannot write to standard output: {}", std::strerror(error));
  }
}

}  // namespace npusim
