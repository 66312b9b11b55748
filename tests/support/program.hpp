// A fixture that runs the built program from a shell, in a scratch folder.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "base/output_file.hpp"
#include "tests/support/scratch_folder.hpp"

namespace npusim {

inline constexpr std::string_view three_views =
    R"({"name": "=turn", "dtype": "float16", "shape": [16, 24], "strides": [1, 16], "count": 3})"
    "\n"
    R"({"name": "cut,\u001b", "dtype": "int8", "shape": [4, 8], "strides": [16, 1], "storage": 64})"
    "\n"
    R"({"name": "weight", "dtype": "int32", "shape": [8, 8], "strides": [1, 8], "matmul_operand": true})"
    "\n";

class Program : public ::testing::Test {
 protected:
  Program() { write_file(folder_ / "views.jsonl", three_views); }

  // Runs a script in the scratch folder, where $N is the program, and returns its exit status.
  virtual int shell(const std::string& script) {
    const std::string command = fmt::format("cd '{}' && N='{}' && ({}) >.out 2>.err </dev/null",
                                            folder_.path(), NPUSIM_PROGRAM, script);
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    out_ = folder_.read(".out");
    err_ = folder_.read(".err");
    return WEXITSTATUS(status);
  }

  static std::vector<nlohmann::json> rows_of(const std::string& text) {
    std::vector<nlohmann::json> rows;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) rows.push_back(nlohmann::json::parse(line));
    return rows;
  }

  void write(const std::string& name, std::string_view text) { write_file(folder_ / name, text); }

  void expect_refusal(const std::string& script, const std::string& words) {
    EXPECT_EQ(shell(script), 2) << script;
    EXPECT_THAT(err_, ::testing::HasSubstr(words)) << script;
  }

  ScratchFolder folder_;
  std::string out_;
  std::string err_;
};

}  // namespace npusim
