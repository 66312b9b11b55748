#include "testbench/cli/report_option.hpp"

#include "base/error.hpp"
#include "base/log.hpp"

namespace npusim {

Option report_option() { return {"--html", "FILE", "Write a report: one page that works offline"}; }

std::string report_path(const Arguments& arguments) {
  std::string path = arguments.text("--html");
  if (is_standard_output(path)) fail("--html needs a file, as the results go to standard output");
  return path;
}

std::optional<OutputFile> open_output(const Arguments& arguments, std::string_view option) {
  if (!arguments.has(option)) return std::nullopt;
  return std::make_optional<OutputFile>(arguments.text(option));
}

std::optional<OutputFile> open_report(const Arguments& arguments) {
  if (!arguments.has("--html")) return std::nullopt;
  return std::make_optional<OutputFile>(report_path(arguments));
}

void complete(OutputFile& file, std::string_view text) {
  file.write(text);
  file.commit();
}

void complete_report(OutputFile& file, std::string_view html) {
  complete(file, html);
  log_info("wrote the report " + file.path());
}

}  // namespace npusim
