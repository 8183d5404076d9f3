// A file that is being written, compressed if its name says so, or stdout.
#pragma once

#include <memory>
#include <optional>
#include <osprey/detail/core/disk.hpp>

#include "compression.hpp"

namespace osprey::detail {

/// Every member throws `Error` if the file cannot be written.
class OutputFile {
 public:
  /// The file's content is kept until the first write, so a job that cannot start loses nothing.
  /// With a `length`, the file is truncated to that at once, and appended to. `disk` must outlive
  /// this.
  OutputFile(std::string path, bool appends, Disk& disk, std::optional<std::uint64_t> length = {});
  OutputFile(OutputFile&&) noexcept = default;
  /// Ends an open compressed member if it can, so that a job which fails leaves a whole file.
  ~OutputFile();

  /// The first line of the file that is appended to, if it has one.
  [[nodiscard]] const std::string& firstLine() const { return firstLine_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Empties the file, or makes it ready to be appended to. The first write does this too.
  void begin();
  /// Returns false if the reader of stdout has closed it.
  bool write(std::string_view text);
  /// Waits until all the data is on the disk. Returns a length that the file can be truncated to.
  std::uint64_t sync();
  /// Completes the file, and waits until it is on the disk.
  void finish();

 private:
  /// Makes what the file holds end in a whole line, and in a whole compressed member.
  void completeExisting();
  void append(std::string_view text);
  void check(std::error_code error) const;

  std::string path_;
  bool appends_;
  bool endsAtSyncPoint_;  // it is cut to a length that `sync` gave, so it needs no repair
  Disk* disk_;
  Descriptor descriptor_;
  bool regular_ = false;
  bool begun_ = false;
  bool synced_ = false;
  bool nameSynced_ = false;
  std::size_t notWrittenBack_ = 0;
  std::string firstLine_;
  std::unique_ptr<Compressor> compressor_;  // while a member is open
};

}  // namespace osprey::detail
