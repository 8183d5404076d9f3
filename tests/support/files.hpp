// Files for a test, and what it writes to stdout or stderr.
#pragma once

#include <cstdio>
#include <string>

namespace test {

/// A new folder, which is removed with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] std::string path(const std::string& name = {}) const { return root_ + '/' + name; }
  /// Gives the file's path.
  std::string write(const std::string& name, std::string_view content);
  void append(const std::string& name, std::string_view content) const;
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::string root_;
};

/// Takes what is written to a stream, until `text` is called.
class Capture {
 public:
  explicit Capture(std::FILE* stream);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  std::string text();

 private:
  void release();

  Folder folder_;
  std::FILE* stream_;
  int saved_;
};

}  // namespace test
