// A file that is open for appending, and that no other run may open in this way meanwhile.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace npusim {

class LockedFile {
 public:
  // Creates the file if there is none. Empty if another run holds it; other failures throw.
  static std::optional<LockedFile> open(const std::string& path);

  int descriptor() const { return fileno(file_.get()); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace npusim
