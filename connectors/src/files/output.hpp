// A file that is being written, through gzip if its name says so, or stdout.
#pragma once

#include <zlib.h>

#include <memory>
#include <optional>
#include <osprey/runtime/disk.hpp>
#include <string>

namespace osprey::detail {

/// Every member throws `Error` if the file cannot be written.
class Output {
 public:
  /// What the file holds is kept until the first write, so a job that cannot start loses nothing.
  /// Given a `length`, it is cut to that at once, and appended to. `disk` must outlive it.
  Output(std::string path, bool appends, Disk& disk, std::optional<std::uint64_t> length = {});

  /// The first line of the file that is appended to, if it has one.
  [[nodiscard]] const std::string& firstLine() const { return firstLine_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// False if stdout's reader has gone.
  bool write(std::string_view text);
  /// Returns when all is on the disk, with a length that the file can be cut back to.
  std::uint64_t sync();
  /// The same, at the end.
  void finish();

 private:
  void begin();
  void openGzip();
  void check(std::error_code error) const;

  std::string path_;
  bool appends_;
  Disk* disk_;
  Descriptor descriptor_;
  bool regular_ = false;
  bool begun_ = false;
  bool synced_ = false;
  bool nameSynced_ = false;
  std::string firstLine_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip_{nullptr, gzclose};
};

}  // namespace osprey::detail
