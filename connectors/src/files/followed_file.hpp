// One file that is being followed. It is known by its inode and its first bytes, not by its name.
#pragma once

#include "files/file_reader.hpp"
#include "files/listing.hpp"
#include "files/watcher.hpp"

namespace osprey::detail {

/// It can be closed and opened again, since a folder may hold more files than can be open at once.
class FollowedFile {
 public:
  static constexpr std::size_t firstBytes = 4096;

  enum class Step : std::uint8_t { Read, AtEnd, Truncated };

  /// Keeps `saved` up to date. The arguments must outlive it.
  FollowedFile(SplitPosition& saved, const Decoding& decoding, const Watcher& watcher)
      : saved_{&saved}, decoding_{&decoding}, watcher_{&watcher} {}
  FollowedFile(const FollowedFile&) = delete;
  FollowedFile& operator=(const FollowedFile&) = delete;
  ~FollowedFile() { close(); }

  [[nodiscard]] const SplitPosition& saved() const { return *saved_; }
  [[nodiscard]] bool isOpen() const { return reader_ != nullptr; }
  /// Whether all was read when it was last looked at.
  [[nodiscard]] bool atEnd() const { return atEnd_; }
  [[nodiscard]] bool deleted() const { return deleted_; }

  /// Takes in what a listing has found.
  void seen(const InputFile& file);
  /// Stays closed if it has lost its name. Throws `Error` if it cannot be read.
  void open();
  void close();

  // For an open file.
  /// Whether there may be something to read.
  bool changed();
  /// Reads once. With no intake, the records are passed over.
  Step step(Intake* intake);
  /// Gives the last line, though it has no end.
  void flush(Intake& intake);
  /// Closes it, to be read from its start.
  void rewind();

 private:
  void note(const InputFile& file);

  SplitPosition* saved_;
  const Decoding* decoding_;
  const Watcher* watcher_;
  std::unique_ptr<FileReader> reader_;
  int watch_ = -1;
  std::uint64_t size_ = 0;
  Timestamp modified_;
  bool atEnd_ = false;
  bool deleted_ = false;
};

}  // namespace osprey::detail
