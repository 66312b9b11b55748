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
#include "testbench/programs/cc/diagnostics.hpp"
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

// GCC then refuses each call of a device function that it has not inlined.
std::string with_calls_refused(const Translation& source) {
  std::string code;
  std::size_t copied = 0;
  for (const std::size_t at : source.device_functions) {
    code.append(source.code, copied, at - copied)
        .append(
            "__attribute__((flatten, error(\"npusim must inline this call, since the file copies a "
            "class that has a destructor and no copy constructor; give that class one\")))");
    copied = at;
  }
  return code.append(source.code, copied);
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
void Toolchain::compile_for_device(const Translation& source, const Words& more,
                                   const std::string& output) {
  const fs::path input = scratch_file(".ii");
  write_file(input, source.code);
  Words words = for_device(common_words(Language::cpp));
  const bool has_debugging = std::ranges::count(words, "-g") > 0;
  // -w would also silence the errors about copies, below.
  const bool is_quiet = std::erase(words, "-w") > 0;
  if (is_quiet) std::erase_if(words, [](const auto& word) { return word.starts_with("-Werror"); });
  add(words,
      {has_debugging ? "-g" : "-g1", "-fno-lto", "-fsanitize=thread",
       "--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan", "-fsanitize-coverage=trace-pc",
       "-fstack-clash-protection", "-fstack-protector-strong", "-fsanitize=return",
       "-fsanitize-undefined-trap-on-error", "-fno-plt",
       fmt::format("-fdebug-prefix-map={}={}", (home_folder() / "include").string(),
                   ascendc::recorded_header_folder)});
  add(words, more);
  add(words, {options_.goal == Options::Goal::assembly ? "-S" : "-c", input, "-o", output});
  Outcome outcome;
  const auto try_with = [&](const Words& options) {
    Words all = words;
    add(all, options);
    outcome = attempt(all);
  };
  const auto failed_for = [&](std::string_view cause) {
    return !outcome.passed && outcome.messages.find(cause) != std::string::npos;
  };
  // With constructors elided, a struct would go from a pointer into a call, and back, unreported.
  // GCC 12 needs both spellings, in this order, to look at destructors.
  const Words copying{"-fno-elide-constructors", "-Werror=deprecated-copy-dtor",
                      "-Wdeprecated-copy-dtor"};
  try_with(copying);
  // The vendor's compiler finds `ReduceSum<float>(x)` by its arguments, as GCC does from C++20 on.
  if (failed_for("expected primary-expression")) {
    words.emplace_back("-std=gnu++20");
    try_with(copying);
  }
  // A class that frees what its copies share survives a `return` only if the copy is elided.
  if (failed_for("-Werror=deprecated-copy")) {
    write_file(input, with_calls_refused(source));
    try_with({});
  }
  if (is_quiet && outcome.passed) outcome.messages.clear();
  accept(outcome);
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
