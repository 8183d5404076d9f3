// The position of a task of a file source. Checkpoints save all of it. A ZeroMQ source saves an
// empty `SourceState` too, so these types are in the kit and not in the files connector.
#pragma once

#include <map>
#include <osprey/core/time.hpp>
#include <osprey/detail/dsl/records/codec.hpp>
#include <osprey/detail/dsl/state/block_queue.hpp>
#include <osprey/detail/values/previous_times.hpp>
#include <string>

namespace osprey::detail {

/// A position between two records, counted in the text after decompression and `encoding`.
struct Position {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
  /// The position is inside a record that is too long, and the rest of that must be skipped.
  bool skipping = false;
  /// Those of the records before the position. It is empty without a `timeZone`.
  PreviousTimes previousTimes{};
};
OSPREY_FIELDS(Position, offset, line, skipping, previousTimes);

/// One task's share of a file that is read to its end. A block has the records that start in it.
/// The last block has everything up to the end of the file at the time when it is read.
struct FileShare {
  static constexpr std::uint64_t blockBytes = 1U << 20U;

  std::uint64_t split = 0;
  std::string path{};
  bool regular = false;
  /// `size` and `fingerprint` are from when the file was listed. They show whether it has been
  /// replaced.
  std::uint64_t size = 0;
  std::uint64_t fingerprint = 0;
  std::uint64_t blocks = 1;
  /// All tasks have read everything before this position.
  Position passed{};

  BlockQueue left{};
  /// The position to continue from, for each block that has been started.
  std::map<std::uint64_t, Position> begun{};
  /// The file's modification time when it was listed.
  Timestamp modified{};
  /// The task that reads the last block sets these: where it ended, and the file's size at that
  /// time.
  Position end{};
  std::uint64_t sizeAtEnd = 0;
};
OSPREY_FIELDS(FileShare, split, path, regular, size, fingerprint, blocks, passed, left, begun,
              modified, end, sizeAtEnd);

/// Identifies a file for as long as it exists, even if it is renamed.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  auto operator<=>(const FileId&) const = default;
};
OSPREY_FIELDS(FileId, device, inode);

/// A digest of the first `length` bytes of a log's content, after decompression.
struct ContentDigest {
  /// How many bytes are hashed at each end.
  static constexpr std::size_t window = 1024;

  std::uint64_t length = 0;
  std::uint64_t firstLine = 0;
  std::uint64_t head = 0;
  std::uint64_t tail = 0;
  bool operator==(const ContentDigest&) const = default;
};
OSPREY_FIELDS(ContentDigest, length, firstLine, head, tail);

/// What is known of one file of a followed log.
struct FollowedFileState {
  enum class Progress : std::uint8_t {
    Unread,    ///< It has bytes that have not been read.
    AtEnd,     ///< All that it had has been read, and it may grow.
    Finished,  ///< Its writer has moved on as well, so nothing is lost if it is deleted.
    Skipped,   ///< It is not to be read. It is kept so as not to be taken for a new file.
  };

  /// Where it was last seen.
  std::string path{};
  /// The path that the log's writer uses. It is empty if that is the same as `path`.
  std::string log{};
  FileId id{};
  /// These three are from the last `stat`. `born` is 0 if the file system has no creation times.
  Timestamp born{};
  Timestamp modified{};
  std::uint64_t size = 0;
  /// The number of NUL bytes before the content. Truncation leaves them if the writer does not
  /// append.
  std::uint64_t hole = 0;
  /// The digest of what has been read. If little has been read, it covers the file's first bytes.
  ContentDigest digest{};
  /// All the records before this position have been pushed.
  Position position{};
  Progress progress = Progress::Unread;
  bool splitIsOpen = false;
  /// The CSV header of the previous file of the log. It is used if this file has no header.
  std::string header{};
};
OSPREY_FIELDS(FollowedFileState, path, log, id, born, modified, size, hole, digest, position,
              progress, splitIsOpen, header);

/// The key is the split. Of two files of one log, the older has the lower number.
using FollowedFileStates = std::map<std::uint64_t, FollowedFileState>;

/// A followed file as the first release saved it. It is converted when the job resumes.
struct FollowedFileV1 {
  std::string path{};
  Position position{};
  std::pair<std::uint64_t, std::uint64_t> deviceAndInode{};
  /// The first 4 KB at most, without decompression.
  std::string firstBytes{};
  std::uint64_t bytesRead = 0;
  Timestamp modified{};
};
OSPREY_FIELDS(FollowedFileV1, path, position, deviceAndInode, firstBytes, bytesRead, modified);

struct SourceState {
  /// The files that are read to their end, in the order of their splits.
  std::vector<FileShare> files{};
  /// Set once the following of files has begun.
  bool follows = false;
  std::map<std::uint64_t, FollowedFileV1> followed{};
  /// The time of the last scan that accounted for all the followed files.
  Timestamp surveyed{};
  FollowedFileStates logFiles{};
  /// The source's paths when it last followed files.
  std::vector<std::string> paths{};
};
OSPREY_FIELDS(SourceState, files, follows, followed, surveyed, logFiles, paths);

}  // namespace osprey::detail
