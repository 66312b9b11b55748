#include "testbench/workload/workload.hpp"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "base/embedded_file.hpp"
#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "base/progress.hpp"
#include "base/repeated_messages.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/workload/case_json.hpp"
#include "testbench/workload/expression/view_expression.hpp"
#include "testbench/workload/object_keys.hpp"
#include "testbench/workload/other_texts.hpp"
#include "testbench/workload/torch_trace.hpp"

namespace npusim {

std::span<const EmbeddedFile> builtin_workload_files();

namespace {

// A text that starts with this many lines of something else is some other kind of file.
constexpr std::size_t max_leading_junk_lines = 100;

std::string stem(const EmbeddedFile& file) {
  return std::string(file.name.substr(0, file.name.rfind('.')));
}

void read_cases(std::string_view text, Workload& workload) {
  bool seen_object = false;
  JsonRecords records(text);
  while (const std::optional<JsonRecord> record = records.next()) {
    seen_object |= record->text.starts_with('{');
    if (!seen_object && workload.cases.size() == max_leading_junk_lines) {
      refuse_other_text(workload.name, text);
      fail("{} is not a workload, which holds JSON objects, one a line or in an array",
           workload.name);
    }
    Case item{.name = fmt::format("case#{}", workload.cases.size()),
              .origin = fmt::format("{}, line {}", workload.name, record->line)};
    read_case(*record, *workload.files, item, workload.warnings);
    workload.cases.push_back(std::move(item));
  }
  if (std::ranges::all_of(workload.cases, &Case::bad)) refuse_other_text(workload.name, text);
  if (workload.cases.empty()) fail("{} holds no cases", workload.name);
  if (records.in_array() && workload.cases.back().bad() == nullptr) {
    const std::string origin = workload.cases.back().origin;
    add_lost_input(workload, origin, "the array is never closed, so cases may be missing");
  }
}

std::optional<Workload> load_builtin(const std::string& spec) {
  std::string name = to_lower(spec);
  std::ranges::replace(name, '-', '_');
  Workload workload{.name = name};
  for (const EmbeddedFile& file : builtin_workload_files()) {
    if (name == "all" ? stem(file).ends_with("_step") : name != stem(file)) continue;
    for (Case& item : parse_workload(file.text, stem(file)).cases) {
      workload.cases.push_back(std::move(item));
    }
  }
  if (workload.cases.empty()) return std::nullopt;
  return workload;
}

Workload load_expression(const std::string& spec) {
  const std::string name = decode_text(std::string(trim(spec)));
  const ViewedTensor viewed = evaluate_expression(name);
  const CopyRequest request = viewed.request();
  validate_request(request);
  Case item{.name = name,
            .origin = "the view expression",
            .job = request,
            .dst_is_new = request.dst.has_value()};
  Workload workload{.name = name};
  if (const auto note = viewed.note()) item.notes = workload.warnings = {*note};
  workload.cases.push_back(std::move(item));
  return workload;
}

[[noreturn]] void fail_unknown(const std::string& spec) {
  if (spec.find_first_of("/.") != std::string::npos) fail("cannot read {}: no such file", spec);
  const std::vector<std::string> names = builtin_workload_names();
  std::string hint = suggestion(spec, names);
  if (hint.empty()) {
    hint = ". The built-in workloads are all";
    for (const std::string& name : names) hint += ", " + name;
  }
  fail("'{}' is not a file, a view expression or a built-in workload{}", spec, hint);
}

bool matches(const Case& item, const std::string& glob) {
  return glob == item.name || fnmatch(glob.c_str(), item.name.c_str(), 0) == 0;
}

void require_match(const Workload& workload, const std::string& glob) {
  if (has_case(workload, glob)) return;
  std::vector<std::string> names;
  for (const Case& item : workload.cases) names.push_back(item.name);
  const bool inside = std::ranges::any_of(
      names, [&](const std::string& name) { return name.find(glob) != std::string::npos; });
  fail("no case of {} has a name like '{}'{}", workload.name, glob,
       inside ? "; did you mean '*" + glob + "*'?" : suggestion(glob, names));
}

// Runs `read`, which leaves in `loss` what the file lost, and adds that as a last, bad case.
Workload with_loss(const std::string& name, const std::string& loss, const auto& read) {
  Workload workload{.name = decode_text(name)};
  std::string consequence;
  try {
    workload = read();
  } catch (const Error& error) {
    if (loss.empty()) throw;
    consequence = fmt::format("; without what is lost, {}", error.what());
  }
  if (!loss.empty()) add_lost_input(workload, workload.name, loss + consequence);
  return workload;
}

// Only a trace is read as a stream, since any other file's cases are as large as it is.
Workload load_file(const std::string& path, const std::string& folder) {
  const std::string name = input_name(path);
  TextReader reader(path, max_trace_bytes);
  const Progress reading(1, [&] { return reader.share_read(); });
  std::string text;
  // Its events may come after other long values.
  for (std::size_t size = trace_bytes_ahead; size <= max_text_file_bytes; size *= 2) {
    reader.fill(text, size);
    const FirstObject object(text);
    if (object.is_trace()) {
      TextWindow window(reader, std::move(text), trace_bytes_ahead, max_text_file_bytes);
      return with_loss(name, reader.loss(),
                       [&] { return read_torch_trace(window, decode_text(name)); });
    }
    if (!object.is_open || reader.ended()) break;
    refuse_other_text(name, text);
  }
  try {
    reader.limit_to(max_text_file_bytes);
    reader.append_rest(text);
  } catch (const Error&) {
    refuse_other_text(name, text);
    throw;
  }
  return with_loss(name, reader.loss(), [&] { return parse_workload(text, name, folder); });
}

}  // namespace

Workload parse_workload(std::string_view text, const std::string& name, const std::string& folder) {
  Workload workload{.name = decode_text(name), .files = std::make_shared<CaseFiles>(folder)};
  if (TextWindow window(text); FirstObject(text).is_trace()) {
    return read_torch_trace(window, workload.name);
  }
  read_cases(text, workload);
  RepeatedMessages repeated;
  std::erase_if(workload.warnings, [&](const std::string& it) { return !repeated.admit(it); });
  std::ranges::copy(repeated.counts("warning"), std::back_inserter(workload.warnings));
  return workload;
}

void add_lost_input(Workload& workload, const std::string& origin, std::string_view cause) {
  workload.cases.push_back(
      {.name = fmt::format("case#{}", workload.cases.size()),
       .origin = origin,
       .job = BadCase{.error = fmt::format("{}: {}", origin, cause), .nameless = true}});
}

Workload parse_salvaged_workload(const SalvagedText& file, const std::string& name,
                                 const std::string& folder) {
  return with_loss(name, file.loss, [&] { return parse_workload(file.text, name, folder); });
}

Workload load_workload(const std::string& spec) {
  if (spec == "-") return load_file(spec, "");
  struct stat status{};
  const bool exists = stat(spec.c_str(), &status) == 0;
  if (!exists || S_ISDIR(status.st_mode)) {
    if (std::optional<Workload> builtin = load_builtin(spec)) return std::move(*builtin);
  }
  if (exists && S_ISDIR(status.st_mode)) {
    fail(
        "{} is a folder; give a file of cases or a trace. An Ascend profile's kernel_details.csv "
        "goes to `npusim validate`",
        spec);
  }
  if (exists) {
    const std::size_t slash = spec.rfind('/');
    const std::string folder =
        slash == std::string::npos ? "" : spec.substr(0, std::max<std::size_t>(slash, 1));
    Workload workload = load_file(spec, folder);
    workload.path = spec;
    return workload;
  }
  if (spec.find_first_of("[(") < spec.find('/')) return load_expression(spec);
  fail_unknown(spec);
}

void select_cases(Workload& workload, const std::vector<std::string>& globs) {
  if (globs.empty()) return;
  for (const std::string& glob : globs) require_match(workload, glob);
  std::erase_if(workload.cases, [&](const Case& item) {
    if (item.bad() != nullptr && item.bad()->nameless) return false;
    return std::ranges::none_of(globs,
                                [&](const std::string& glob) { return matches(item, glob); });
  });
}

bool has_case(const Workload& workload, const std::string& glob) {
  return std::ranges::any_of(workload.cases, [&](const Case& item) { return matches(item, glob); });
}

std::vector<std::string> builtin_workload_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : builtin_workload_files()) names.push_back(stem(file));
  return names;
}

}  // namespace npusim
