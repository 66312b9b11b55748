// The command line of npusim-cc: g++'s, with the vendor's options and a few of its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace npusim::cc {

using Words = std::vector<std::string>;

enum class Language : std::uint8_t { ascend_c, cpp, c };

struct Source {
  std::string path;
  Language language = Language::cpp;  // which may hold kernels too
};

struct Options {
  enum class Goal : std::uint8_t { program, objects, preprocessed, assembly, help, home };
  Goal goal = Goal::program;
  std::vector<Source> sources;
  Words projects;
  std::string output;
  std::string launch_header_folder;
  bool auto_sync = true;
  bool has_linker_inputs = false;
  Words compiler;      // for every step
  Words dependencies;  // the -M options, for the one step that reads a source's headers
  Words linker;        // in their order
};

// Throws, naming the option, for one that it cannot obey.
Options parse_options(const Words& words);

extern const std::string_view usage;

}  // namespace npusim::cc
