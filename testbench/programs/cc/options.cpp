#include "testbench/programs/cc/options.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "base/log.hpp"

namespace npusim::cc {

const std::string_view usage = R"(Compiles Ascend C kernels and AscendCL programs for npusim.

usage: npusim-cc FILES [OPTIONS] -o PROGRAM
       npusim-cc --operator DIR [FILES] [OPTIONS] -o PROGRAM

FILES are .asc, .cpp or .c files, objects and libraries. Other options go to g++, or to the GCC that
NPUSIM_CXX names. The vendor's are accepted. Files with kernels are always compiled at -O1.

  --operator DIR          Also build the project in DIR/op_host and DIR/op_kernel, and generate its
                          aclnn_NAME.h. With no main among the files, the program is npusim with
                          that operator added. Repeatable
  --cce-auto-sync=on|off  Add the flags and barriers that the vendor's compiler adds (default: on)
  --launch-headers DIR    Keep the generated aclrtlaunch_NAME.h and aclnn_NAME.h there
  --print-home            Print the folder of the library, its headers and its CMake files

Example:
  npusim-cc add.asc -o add && npusim exec --check -- ./add
)";

namespace {

constexpr std::array with_separate_value{
    "-I",         "-D",       "-U",         "-L",         "-l",
    "-o",         "-x",       "-u",         "-z",         "-T",
    "-MF",        "-MT",      "-MQ",        "-include",   "-imacros",
    "-isystem",   "-iquote",  "-idirafter", "-isysroot",  "-Xlinker",
    "-Xclang",    "-mllvm",   "--param",    "--operator", "--launch-headers",
    "--npu-arch", "--npu-soc"};
constexpr std::array vendor_prefixes{"--npu-",  "--cce-",   "--asc-", "-mllvm",
                                     "-Xclang", "-Xaicore", "-Xhost"};
// npusim's one library stands for all of these.
constexpr std::array vendor_libraries{
    "ascendcl", "acl_rt",      "acl_op_compiler", "ascendc_runtime", "runtime",       "nnopbase",
    "opapi",    "opapi_math",  "cust_opapi",      "tiling_api",      "register",      "platform",
    "graph",    "graph_base",  "unified_dlog",    "ascendalog",      "error_manager", "profapi",
    "mmpa",     "ascend_dump", "c_sec",           "ge_common_base",  "exe_graph"};

bool is_among(std::string_view word, const auto& list) {
  return std::ranges::count(list, word) > 0;
}

std::optional<Language> language_named(std::string_view name) {
  if (is_among(name, std::array{"asc", "cce"})) return Language::ascend_c;
  if (is_among(name, std::array{"cpp", "cc", "cxx", "c++", "C"})) return Language::cpp;
  return name == "c" ? std::optional(Language::c) : std::nullopt;
}

class OptionReader {
 public:
  void read_input(const std::string& path) {
    const std::string extension = std::filesystem::path(path).extension();
    const auto language = stated_language_    ? stated_language_
                          : extension.empty() ? std::nullopt
                                              : language_named(extension.substr(1));
    if (language) return options.sources.push_back({path, *language});
    if (extension == ".h" || extension == ".hpp") return;
    options.linker.push_back(path);
    options.has_linker_inputs = true;
  }

  // `whole` is the option as it was typed.
  void read_option(const std::string& name, const std::string& value, const Words& whole) {
    using enum Options::Goal;
    const auto keep_in = [&](Words& list) { list.insert(list.end(), whole.begin(), whole.end()); };
    if (name == "-o") {
      options.output = value;
    } else if (name == "-c" || name == "-S" || name == "-E") {
      options.goal = name == "-c" ? objects : name == "-S" ? assembly : preprocessed;
    } else if (name == "--help" || name == "-h" || name == "--print-home") {
      options.goal = name == "--print-home" ? home : help;
    } else if (name == "-x") {
      stated_language_ = language_named(value);
      if (!stated_language_ && value != "none") fail("-x takes asc, c++, c or none, not {}", value);
    } else if (name == "--operator") {
      options.projects.push_back(value);
    } else if (name == "--launch-headers") {
      options.launch_header_folder = value;
    } else if (name == "--cce-auto-sync") {
      if (!is_among(value, std::array{"", "on", "off"}))
        fail("{} is on or off, not {}", name, value);
      options.auto_sync = value != "off";
    } else if (name == "--npu-arch" && value != "dav-2201") {
      log_warning(fmt::format("{} is taken as dav-2201, whose API npusim has", value));
    } else if (std::ranges::any_of(vendor_prefixes,
                                   [&](auto it) { return name.starts_with(it); })) {
      return;
    } else if (name.starts_with("-M")) {
      if (name == "-M" || name == "-MM") options.goal = preprocessed;
      keep_in(options.dependencies);
    } else if (name == "-l" || name == "-L" || name == "-Xlinker" || name.starts_with("-Wl,")) {
      if (name != "-l" || !is_among(value, vendor_libraries)) keep_in(options.linker);
    } else {
      keep_in(options.compiler);
    }
  }

  Options options;

 private:
  std::optional<Language> stated_language_;
};

}  // namespace

Options parse_options(const Words& words) {
  OptionReader reader;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string& typed = *word;
    if (typed.size() < 2 || !typed.starts_with('-')) {
      reader.read_input(typed);
    } else if (is_among(typed, with_separate_value)) {
      if (++word == words.end()) fail("{} needs a value", typed);
      reader.read_option(typed, *word, {typed, *word});
    } else if (const std::size_t equals = typed.find('='); typed.starts_with("--")) {
      reader.read_option(typed.substr(0, equals),
                         equals == std::string::npos ? "" : typed.substr(equals + 1), {typed});
    } else if (is_among(typed.substr(0, 2), std::array{"-o", "-x", "-l", "-L"})) {
      reader.read_option(typed.substr(0, 2), typed.substr(2), {typed});
    } else {
      reader.read_option(typed, "", {typed});
    }
  }
  return std::move(reader.options);
}

}  // namespace npusim::cc
