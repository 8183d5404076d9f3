// A file that is being written, through gzip if its name says so, or stdout.
#pragma once

#include <zlib.h>

#include <memory>
#include <osprey/runtime/descriptor.hpp>
#include <string>

namespace osprey::detail {

/// Every member throws `Error` if the file cannot be written.
class Output {
 public:
  /// What the file holds is kept until the first write, so a job that cannot start loses nothing.
  Output(std::string path, bool appends);

  /// The first line of the file that is appended to, if it has one.
  [[nodiscard]] const std::string& firstLine() const { return firstLine_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// False if stdout's reader has gone.
  bool write(std::string_view text);
  /// Returns when all is on the disk.
  void finish();

 private:
  void begin();
  void check(std::error_code error) const;

  std::string path_;
  bool appends_;
  Descriptor descriptor_;
  bool regular_ = false;
  bool begun_ = false;
  std::string firstLine_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip_{nullptr, gzclose};
};

}  // namespace osprey::detail
