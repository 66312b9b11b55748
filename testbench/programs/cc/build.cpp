#include "testbench/programs/cc/build.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "testbench/programs/cc/kernel_source.hpp"
#include "testbench/programs/cc/project_sources.hpp"
#include "testbench/programs/cc/toolchain.hpp"

namespace npusim::cc {
namespace {

namespace fs = std::filesystem;
using Goal = Options::Goal;
using Jobs = std::vector<std::function<void()>>;

std::vector<fs::path> cpp_files_in(const fs::path& folder) {
  if (!fs::is_directory(folder)) fail("--operator needs the folder {}", folder.string());
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == ".cpp" || file.extension() == ".cc") files.push_back(file);
  }
  if (files.empty()) fail("{} has no .cpp file", folder.string());
  std::ranges::sort(files);
  return files;
}

class Build {
 public:
  explicit Build(const Options& options) : options_(options), tools_(options) {}

  void run() {
    const bool links = options_.goal == Goal::program;
    if (!links && !options_.projects.empty()) fail("--operator builds a whole program");
    if (!links && !options_.output.empty() && options_.sources.size() > 1) {
      fail("-o names one output, and there are {} sources", options_.sources.size());
    }
    for (const Source& source : options_.sources) add_unit(source);
    for (const std::string& project : options_.projects) add_project(project);

    // A host file may include the launch header of a kernel in another.
    for_each_unit([&](Unit& unit) { read(unit, true); });
    write_launch_headers();
    for_each_unit([&](Unit& unit) { read(unit, false); });
    if (options_.goal == Goal::preprocessed) return print_preprocessed();
    for (Unit& unit : units_) jobs_.emplace_back([this, &unit] { compile(unit); });
    run_side_by_side(jobs_);
    if (links) tools_.link(objects_, true, options_.output.empty() ? "a.out" : options_.output);
  }

 private:
  struct Unit {
    Source source;
    std::string output;
    std::optional<Translation> translation;  // once it has been read
    bool is_for_device = false;
  };

  std::string new_object() { return objects_.emplace_back(tools_.scratch_file(".o")); }

  void add_unit(const Source& source) {
    if (!fs::is_regular_file(source.path)) fail("there is no file {}", source.path);
    std::error_code absent;
    if (fs::equivalent(source.path, options_.output, absent)) {
      fail("-o would replace the source {}", source.path);
    }
    const fs::path own_name = fs::path(source.path)
                                  .filename()
                                  .replace_extension(options_.goal == Goal::assembly ? ".s" : ".o");
    units_.push_back({source, options_.goal == Goal::program ? new_object()
                              : options_.output.empty()      ? own_name.string()
                                                             : options_.output});
  }

  void for_each_unit(const std::function<void(Unit&)>& work) {
    Jobs jobs;
    for (Unit& unit : units_) jobs.emplace_back([&] { work(unit); });
    run_side_by_side(jobs);
  }

  // GCC would name the rule and its file after our scratch file.
  Words dependency_words(const Unit& unit) const {
    Words words = options_.dependencies;
    if (words.empty() || options_.goal == Goal::preprocessed) return words;
    const auto has = [&](std::string_view option) {
      return std::ranges::any_of(words,
                                 [&](const std::string& it) { return it.starts_with(option); });
    };
    const fs::path target = options_.output.empty() ? unit.output : options_.output;
    if (!has("-MT") && !has("-MQ")) words.insert(words.end(), {"-MQ", target});
    if (!has("-MF")) words.insert(words.end(), {"-MF", fs::path(target).replace_extension(".d")});
    return words;
  }

  void read(Unit& unit, bool quietly) {
    if (unit.translation) return;
    const Language language = unit.source.language;
    const Words more = dependency_words(unit);
    if (language != Language::ascend_c) {
      const auto text =
          tools_.preprocess(unit.source, false, more, quietly || language != Language::c);
      if (text && (language == Language::c || !has_device_code(*text))) {
        unit.translation = {*text};
        return;
      }
      if (language == Language::c || (!text && quietly)) return;
    }
    unit.is_for_device = true;
    if (const auto text = tools_.preprocess(unit.source, true, more, quietly)) {
      unit.translation = translate(*text, options_.auto_sync, true);
    }
  }

  void write_launch_headers() {
    for (const Unit& unit : units_) {
      for (const NamedKernel& kernel : unit.translation.value_or(Translation()).kernels) {
        write_file(tools_.generated_headers() / fmt::format("aclrtlaunch_{}.h", kernel.name),
                   launch_header(kernel));
      }
    }
  }

  void print_preprocessed() const {
    OutputFile output(options_.output.empty() ? "-" : options_.output);
    for (const Unit& unit : units_) output.write(unit.translation->code);
    output.commit();
  }

  void compile(const Unit& unit) {
    unit.is_for_device ? tools_.compile_for_device(unit.translation->code, {}, unit.output)
                       : tools_.compile_for_host(unit.source, {}, unit.output);
  }

  // The host code is loaded here, where it registers what the kernels' build needs to know.
  void add_project(const fs::path& folder) {
    const Words includes{"-I", folder / "op_host", "-I", folder / "op_kernel", "-I", folder};
    Words host_words = includes;
    host_words.insert(host_words.end(),
                      {"-std=gnu++17", "-fPIC", "-fpermissive", "-Wno-narrowing", "-O0"});
    Words library_words{"-shared"};
    Jobs jobs;
    for (const fs::path& file : cpp_files_in(folder / "op_host")) {
      const std::string& object = library_words.emplace_back(new_object());
      jobs.emplace_back([&, file, object] { tools_.compile_for_host({file}, host_words, object); });
    }
    run_side_by_side(jobs);
    const fs::path library = tools_.scratch_file(".so");
    tools_.link(library_words, false, library);
    if (dlopen(library.c_str(), RTLD_LAZY) == nullptr) fail("{}: {}", folder.string(), dlerror());

    const std::size_t known = operators_.size();
    for (const auto& [name, project] : acl::all_projects()) {
      if (project.definition && operators_.insert(name).second)
        add_operator(folder, project, includes);
    }
    if (operators_.size() == known) fail("{} defines no new operator with OP_ADD", folder.string());
  }

  void add_operator(const fs::path& folder, const acl::Project& project, const Words& includes) {
    const std::string name = snake_case(project.definition->op_name);
    const fs::path kernel_file = folder / "op_kernel" / (name + ".cpp");
    if (!fs::exists(kernel_file)) {
      fail("the kernel of {} must be in {}", project.definition->op_name, kernel_file.string());
    }
    write_file(tools_.generated_headers() / fmt::format("aclnn_{}.h", name), aclnn_header(project));
    jobs_.emplace_back([this, source = generated(aclnn_source(project)), object = new_object()] {
      tools_.compile_for_host(source, {"-std=gnu++17"}, object);
    });
    for (const std::string& text :
         kernel_sources(project, fs::absolute(kernel_file), options_.auto_sync)) {
      jobs_.emplace_back([this, includes, source = generated(text), object = new_object()] {
        const std::string code = *tools_.preprocess(source, true, includes, false);
        // All names then stay local, so that the kernel's forms do not meet.
        tools_.compile_for_device(translate(code, options_.auto_sync, false).code,
                                  {"-fwhole-program"}, object);
      });
    }
  }

  Source generated(const std::string& text) {
    const fs::path path = tools_.scratch_file(".cpp");
    write_file(path, text);
    return {path};
  }

  const Options& options_;
  Toolchain tools_;
  std::deque<Unit> units_;
  std::set<std::string> operators_;
  Jobs jobs_;
  Words objects_;
};

}  // namespace

int run_compiler(const Words& words) try {
  const Options options = parse_options(words);
  if (words.empty() || options.goal == Goal::help) {
    write_all(words.empty() ? STDERR_FILENO : STDOUT_FILENO, usage);
    return words.empty() ? 2 : 0;
  }
  if (options.goal == Goal::home) {
    write_all(STDOUT_FILENO, home_folder().string() + '\n');
  } else if (options.sources.empty() && options.projects.empty() && !options.has_linker_inputs) {
    Toolchain(options).pass_on(words);
  } else {
    Build(options).run();
  }
  return 0;
} catch (const CompilerFailed&) {
  return 1;
} catch (const std::exception& error) {
  log_error(error.what());
  return 1;
}

}  // namespace npusim::cc
