#include "testbench/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/embedded_file.hpp"
#include "base/version.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {

std::span<const EmbeddedFile> page_assets();

namespace {

std::string_view asset(std::string_view name) {
  return std::ranges::find(page_assets(), name, &EmbeddedFile::name)->text;
}

}  // namespace

HtmlPage::HtmlPage(std::string_view title, std::string_view subtitle)
    : title_(escape_markup(title)),
      body_(fmt::format("<header>{}{}</header>\n", element("h1", title), element("p", subtitle))) {}

void HtmlPage::verdict(const std::vector<std::string>& sentences, bool is_failure) {
  body_ += fmt::format(R"(<section class="verdict{}">)", is_failure ? " failure" : "");
  for (const std::string& sentence : sentences) body_ += element("p", sentence);
  body_ += "</section>\n";
}

void HtmlPage::remarks(const std::vector<std::string>& sentences) {
  if (sentences.empty()) return;
  body_ += R"(<section class="remarks">)";
  for (const std::string& sentence : sentences) body_ += element("p", sentence);
  body_ += "</section>\n";
}

void HtmlPage::key_figures(const std::vector<KeyFigure>& figures) {
  body_ += R"(<section class="figures">)";
  for (const auto& [value, caption] : figures) {
    body_ += fmt::format("<div>{}{}</div>", element("strong", value), element("span", caption));
  }
  body_ += "</section>\n";
}

void HtmlPage::heading(std::string_view text) { body_ += element("h2", text) + "\n"; }

void HtmlPage::paragraph(std::string_view text) { body_ += element("p", text) + "\n"; }

void HtmlPage::chart(std::string_view svg, std::string_view caption) {
  body_ += fmt::format("<figure>{}{}</figure>\n", svg, element("figcaption", caption));
}

std::string HtmlPage::html() const {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<footer>Written by npusim {}.</footer>
<script>
{}</script>
</body>
</html>
)",
                     title_, asset("page.css"), body_, version(), asset("page.js"));
}

}  // namespace npusim
