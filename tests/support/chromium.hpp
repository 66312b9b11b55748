// Opens a page in headless Chromium.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/output_file.hpp"
#include "base/process.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"

namespace npusim {

inline bool has_chromium() {
  return std::system("command -v chromium >/dev/null") == 0;  // NOLINT(bugprone-command-processor)
}

// The probe is a script that leaves a line of JSON in place of the page.
inline nlohmann::json probe_in_chromium(const std::string& page, std::string_view probe) {
  const TemporaryFolder scratch;
  const std::string folder = scratch.path();
  write_file(folder + "/page.html", page + std::string(probe));
  const std::string command =
      "cd '" + folder +
      "' && timeout 300 chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile "
      "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
      "--window-size=1280,900 --dump-dom page.html 2>log | grep '^{' >seen.json";
  // NOLINTNEXTLINE(bugprone-command-processor): the test wrote the command
  EXPECT_EQ(std::system(command.c_str()), 0) << read_text_file(folder + "/log", mib);
  return nlohmann::json::parse(read_text_file(folder + "/seen.json", mib));
}

}  // namespace npusim
