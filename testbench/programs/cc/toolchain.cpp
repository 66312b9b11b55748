#include "testbench/programs/cc/toolchain.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <future>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/text_file.hpp"
#include "kernels/ascendc/source_lines.hpp"
#include "testbench/programs/cc/call_graph.hpp"
#include "testbench/programs/cc/diagnostics.hpp"
#include "testbench/programs/cc/owning_classes.hpp"
#include "testbench/run/batch.hpp"

namespace npusim::cc {
namespace {

namespace fs = std::filesystem;

void add(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

bool names_older_cpp(const std::string& word) {
  constexpr std::array years{"98", "03", "11", "14"};
  return word.starts_with("-std=") &&
         std::ranges::any_of(years, [&](const char* year) { return word.ends_with(year); });
}

// Ascend C is C++17, and the vendor's compiler is more lenient than GCC.
Words for_device(Words words) {
  std::erase_if(words, names_older_cpp);
  add(words, {"-fpermissive", "-Wno-narrowing", "-Wno-builtin-declaration-mismatch", "-O1",
              "-U_FORTIFY_SOURCE"});
  return words;
}

}  // namespace

fs::path home_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&home_folder), &library);
  return fs::canonical(library.dli_fname).parent_path();
}

void run_side_by_side(const std::vector<std::function<void()>>& jobs) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t job = next++; job < jobs.size(); job = next++) jobs[job]();
    } catch (...) {
      next = jobs.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min(usable_processors(), std::ssize(jobs)));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
}

Toolchain::Toolchain(const Options& options)
    : options_(options),
      generated_headers_(options.launch_header_folder.empty()
                             ? scratch_.path() / "include"
                             : fs::path(options.launch_header_folder)) {
  fs::create_directories(generated_headers_);
}

fs::path Toolchain::scratch_file(std::string_view extension) {
  return scratch_.path() / fmt::format("{}{}", ++scratch_files_, extension);
}

Toolchain::Outcome Toolchain::attempt(Words words) {
  const char* named = std::getenv("NPUSIM_CXX");
  words.insert(words.begin(), named != nullptr ? named : "g++");
  log_debug(fmt::format("{}", fmt::join(words, " ")));
  const fs::path messages = scratch_file(".log");
  const bool passed = run_process({words, {"LC_ALL=C"}, messages}).status == 0;
  return {passed, read_file_bytes(messages)};
}

// A kernel is compiled once for each combination of types, and its messages are shown once.
void Toolchain::accept(const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  if (!has_failed_ && shown_.insert(outcome.messages).second) {
    write_all(STDERR_FILENO, outcome.messages);
    if (!outcome.passed) std::ranges::for_each(what_is_lacking(outcome.messages), log_error);
  }
  has_failed_ = has_failed_ || !outcome.passed;
  if (!outcome.passed) throw CompilerFailed();
}

void Toolchain::pass_on(const Words& words) { accept(attempt(words)); }

Words Toolchain::common_words(Language language) const {
  Words words{language == Language::c ? "-Werror=implicit-function-declaration" : "-std=gnu++17"};
  for (const std::string& word : options_.compiler) {
    const bool is_for_cpp = word.find("++") != std::string::npos;
    if (!word.starts_with("-std=") || is_for_cpp == (language != Language::c))
      words.push_back(word);
  }
  add(words, {"-isystem", generated_headers_});
  for (const char* folder : {"kernel", "host", "aliases"}) {
    add(words, {"-isystem", home_folder() / "include" / folder});
  }
  // Or GCC would follow the links of a build tree, and record our headers under other names.
  words.emplace_back("-fno-canonical-system-headers");
  return words;
}

std::optional<std::string> Toolchain::preprocess(const Source& source, bool is_for_device,
                                                 const Words& more, bool quietly) {
  Words words = common_words(source.language);
  if (is_for_device) {
    words = for_device(words);
    add(words, {"-D__CCE_AICORE__=220", "-D__NPU_ARCH__=2201", "-D__DAV_C220_VEC__",
                "-D__aicore__=__aicore__", "-include", "npusim/language.h"});
  }
  const fs::path output = scratch_file(".ii");
  add(words, more);
  add(words, {"-E", "-x", source.language == Language::c ? "c" : "c++", source.path, "-o", output});
  const Outcome outcome = attempt(words);
  if (quietly && !outcome.passed) return std::nullopt;
  accept(outcome);
  return read_file_bytes(output);
}

// The level is fixed, since the number of basic blocks, and so the scalar time, depends on it.
void Toolchain::compile_for_device(const std::string& code, const Words& more,
                                   const std::string& output) {
  const fs::path input = scratch_file(".ii");
  write_file(input, code);
  Words words = for_device(common_words(Language::cpp));
  const bool has_debugging = std::ranges::count(words, "-g") > 0;
  add(words,
      {has_debugging ? "-g" : "-g1", "-fno-lto", "-fsanitize=thread",
       "--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan", "-fsanitize-coverage=trace-pc",
       "-fstack-clash-protection", "-fstack-protector-strong", "-fsanitize=return",
       "-fsanitize-undefined-trap-on-error", "-fno-plt",
       fmt::format("-fdebug-prefix-map={}={}", (home_folder() / "include").string(),
                   ascendc::recorded_header_folder)});
  add(words, more);
  add(words, {options_.goal == Options::Goal::assembly ? "-S" : "-c", input, "-o", output});
  // GCC puts the graph with the output's other side files, such as those of --coverage.
  const bool has_side_files = output != "/dev/null" && output != "-";
  const fs::path graph_file =
      has_side_files ? fs::path(output).replace_extension(".ci") : scratch_file(".ci");
  if (!has_side_files) add(words, {"-dumpbase", fs::path(graph_file).replace_extension()});
  std::vector<std::string> graph;
  const auto attempt_with_graph = [&] {
    Words all = words;
    add(all, {"-fstack-protector-explicit", "-fcallgraph-info"});
    Outcome outcome = attempt(all);
    if (outcome.passed) graph = read_file_lines(graph_file);
    fs::remove(graph_file);
    return outcome;
  };
  Outcome outcome = attempt_with_graph();
  // The vendor's compiler finds `ReduceSum<float>(x)` by its arguments, as GCC does from C++20 on.
  if (!outcome.passed &&
      outcome.messages.find("expected primary-expression") != std::string::npos) {
    words.emplace_back("-std=gnu++20");
    outcome = attempt_with_graph();
  }
  accept(outcome);

  // With constructors elided, a struct would go from a pointer into a call, and back, unreported.
  const std::optional<std::string> call = call_not_inlined(graph);
  if (!call) return;
  if (fs::is_regular_file(output)) fs::remove(output);  // or make would trust it after a failure
  if (const auto owner = class_unsafe_to_copy(code)) {
    fail(
        "{}: npusim must inline this call, since {} has a destructor and leaves copying to the "
        "compiler; write or delete its move constructor, or put the host code in a file of its own",
        *call, *owner);
  }
  add(words, {"-fno-elide-constructors", "-w"});  // its warnings have been shown
  pass_on(words);
}

void Toolchain::compile_for_host(const Source& source, const Words& more,
                                 const std::string& output) {
  Words words = common_words(source.language);
  add(words, more);
  add(words, {options_.goal == Options::Goal::assembly ? "-S" : "-c", "-x",
              source.language == Language::c ? "c" : "c++", source.path, "-o", output});
  accept(attempt(words));
}

void Toolchain::link(const Words& inputs, bool with_options, const std::string& output) {
  Words words = inputs;
  if (with_options) {
    add(words, options_.compiler);
    add(words, options_.linker);
  }
  add(words, {home_folder() / "libnpusim.so", "-Xlinker", "-rpath", "-Xlinker", home_folder(), "-o",
              output});
  accept(attempt(words));
}

}  // namespace npusim::cc
