// How far a task of a source has come. All of this is in its checkpoints.
#pragma once

#include <map>
#include <osprey/dsl/records/codec.hpp>
#include <osprey/dsl/state/turns.hpp>
#include <osprey/runtime/time.hpp>
#include <string>

namespace osprey::detail {

/// A place between two records, counted in the text that is left after gzip and `encoding`.
struct Position {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
  /// Within a line that is too long, whose rest is to be passed over.
  bool skipping = false;
};
OSPREY_FIELDS(Position, offset, line, skipping);

/// One task's share of a file that is read to its end. A block stands for the records that start in
/// it, and the last block for whatever is there when it is read.
struct FileShare {
  static constexpr std::uint64_t blockBytes = 1U << 20U;

  std::uint64_t split = 0;
  std::string path{};
  bool regular = false;
  /// These two are from when the file was listed, and tell it from one that has replaced it.
  std::uint64_t size = 0;
  std::uint64_t fingerprint = 0;
  std::uint64_t blocks = 1;
  /// No task has anything left before this.
  Position passed{};

  Turns left{};
  /// Where to go on, in those of the blocks that have been entered.
  std::map<std::uint64_t, Position> begun{};
};
OSPREY_FIELDS(FileShare, split, path, regular, size, fingerprint, blocks, passed, left, begun);

/// The task has given all the records of this followed file that come before `position`.
struct SplitPosition {
  std::string path{};
  Position position{};
  /// These tell it from the next file of its name.
  std::pair<std::uint64_t, std::uint64_t> deviceAndInode{};
  std::string firstBytes{};
  std::uint64_t bytesRead = 0;
  /// When it had last been written to, as it was read.
  Timestamp modified{};
};
OSPREY_FIELDS(SplitPosition, path, position, deviceAndInode, firstBytes, bytesRead, modified);

using Positions = std::map<std::uint64_t, SplitPosition>;

struct SourceState {
  /// In the order of their splits.
  std::vector<FileShare> files{};
  /// Set once the following of files has begun.
  bool follows = false;
  Positions followed{};
  /// When the followed files were last listed.
  Timestamp surveyed{};
};
OSPREY_FIELDS(SourceState, files, follows, followed, surveyed);

// Compiled once, and not in each program.
extern template void encode(const SourceState&, Writer&);
extern template SourceState decode<SourceState>(Reader&);

}  // namespace osprey::detail
