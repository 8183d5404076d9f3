// Reads one file of a followed log, and notices when the file no longer holds what has been read.
#pragma once

#include "file_reader.hpp"
#include "follow/folder_watcher.hpp"
#include "follow/log_content.hpp"

namespace osprey::detail::follow {

using Progress = FollowedFileState::Progress;

/// The file can be closed and reopened, since there may be more files than can be open at once. A
/// call that opens it throws `CannotOpen` if it exists and cannot be opened. Only the task's thread
/// may call this class.
class FollowedFile {
 public:
  /// Keeps `state` up to date. The arguments must outlive it.
  FollowedFile(std::uint64_t split, FollowedFileState& state, const ReadSpec& decoding)
      : split_{split}, state_{&state}, decoding_{&decoding} {}

  [[nodiscard]] std::uint64_t split() const { return split_; }
  [[nodiscard]] const FollowedFileState& state() const { return *state_; }
  [[nodiscard]] const std::string& path() const { return state_->path; }
  [[nodiscard]] const std::string& log() const {
    return state_->log.empty() ? path() : state_->log;
  }
  [[nodiscard]] Progress progress() const { return state_->progress; }
  [[nodiscard]] const SharedDescriptor& descriptor() const { return file_; }

  // The calls of this group report what the last `check` found.
  /// Whether the content has moved: the file was truncated, or is closed and no longer has its
  /// path.
  [[nodiscard]] bool lost() const { return truncated_ || missing_; }
  [[nodiscard]] bool truncated() const { return truncated_; }
  [[nodiscard]] bool deleted() const { return deleted_; }
  /// Whether it has been found intact in this run.
  [[nodiscard]] bool verified() const { return verified_; }
  /// Whether the file was lost or deleted, and is no longer searched for.
  [[nodiscard]] bool gone() const { return state_->id == FileId{}; }
  /// Whether nothing has been written to the file for `time`.
  [[nodiscard]] bool quietFor(Duration time) const;
  /// Whether the file has not grown, been renamed or been deleted for `time`.
  [[nodiscard]] bool unchangedFor(Duration time) const { return Steady::now() - changed_ >= time; }
  /// Whether the file ends in the middle of a record or of a compressed member.
  [[nodiscard]] bool endsWithinRecord() const;
  [[nodiscard]] bool cutShort() const { return content_ && content_->cutShort(); }

  /// Checks whether the file has grown or is lost. Returns false if it is lost.
  bool check();
  /// As `check()`, after the watcher has seen a write to the file.
  bool check(const ObservedWrite& write);

  /// Call it when a scan has found no copy, and so no sign of a copy and truncation. The file's
  /// content then continues what has been read, and its first bytes are added to the digest.
  void confirm();

  /// Records that the same file now has this path, and belongs to this log.
  void rename(std::string path, const std::string& log);
  /// Continues in a copy that has the content read so far. `probe` covers that much of the copy.
  void moveTo(const InputFile& copy, SharedDescriptor file, const Probe& probe);
  /// Stops searching for the file. `finish` still emits an unterminated last record.
  void markGone();

  /// Opens the file if it is closed. Returns false if it is lost.
  bool open();
  void keepOpen(SharedDescriptor file) { file_ = std::move(file); }
  void close();

  /// Reads once from the open file. If `output` is null, the records are skipped.
  void read(RecordOutput* output);
  /// Frees the memory that it does not need while it waits.
  void shrink();
  /// Call it when the writer has moved to another file. Emits an unterminated last record as
  /// complete.
  void finish(RecordOutput& output);
  /// Emits the complete lines that wait for the start of the next record, as a record.
  void flushLines(RecordOutput& output);
  void setSplitOpen(bool open, RecordOutput& output);
  /// CSV rows at the start of a file with no header use the header of the previous file.
  void inheritHeader(FollowedFile& predecessor);

  /// Whether one of the source's paths matches the file.
  bool listed = false;
  /// The file may have been copied and truncated, so it is not read until a scan has looked for a
  /// copy.
  bool awaitsScan = false;

 private:
  bool holdsContent(const InputFile& status);
  /// Whether so little of the file is known that it could be truncated and refilled unnoticed.
  [[nodiscard]] bool needsConfirmation() const;
  /// Marks the file as read to its end if all its known bytes have been read. It may be truncated
  /// between the read of its last line and the read that finds its end.
  void endIfAllRead();
  void noteGrowth(const InputFile& status);
  [[nodiscard]] LogContent contentOf(SharedDescriptor file) const;
  FileReader& reader();

  std::uint64_t split_;
  FollowedFileState* state_;
  const ReadSpec* decoding_;
  SharedDescriptor file_;
  std::shared_ptr<LogContent> content_;  // what the reader reads
  std::unique_ptr<FileReader> reader_;
  Steady::time_point followedSince_ = Steady::now();
  Steady::time_point changed_ = followedSince_;
  bool truncated_ = false;
  bool missing_ = false;
  bool deleted_ = false;
  bool verified_ = false;
  // At the last check the modification time was so old that any later write must change it.
  bool timeShowsWrites_ = false;
};

/// The files of one source, by split.
using FollowedFiles = std::map<std::uint64_t, FollowedFile>;

}  // namespace osprey::detail::follow
