// The files that the cases of one workload name.
#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace npusim {

class CaseFiles {
 public:
  explicit CaseFiles(std::string folder) : folder_(std::move(folder)) {}

  // Beside the workload or, if it is only there, in the working directory.
  std::string resolve(const std::string& path) const;

  // A pipe can be read once, and by this process alone. So its array goes to a file without a name,
  // and this gives a path to that, for as long as this object lives. Nothing for any other file.
  std::optional<std::string> keep_if_piped(const std::string& path);

 private:
  std::string folder_;
  std::map<std::string, std::shared_ptr<std::FILE>> kept_;
};

}  // namespace npusim
