// The state of a whole job at one barrier, and its file. docs/checkpoint_format.md has the bytes.
#pragma once

#include <set>

#include "state/sorted_runs.hpp"

namespace osprey::detail {

struct OperatorState {
  /// The name that the program gave. Otherwise it is the kind, `#`, and the operator's position
  /// among the stateful operators that have no name.
  std::string name;
  bool named = false;
  std::string kind;
  std::string settings;
  /// A hash of the parallelisms and groupings from the sources to this operator. While it is
  /// unchanged, records are routed to the same tasks as before.
  std::uint64_t feed = 0;
  std::vector<TaskState> tasks;
};

struct Checkpoint {
  enum class Moment : std::uint8_t {
    Initial,  ///< Before the job had read anything.
    Running,  ///< The job went on after it.
    Last,     ///< The run ended with it.
  };

  std::uint64_t number = 0;
  Moment moment = Moment::Running;
  Timestamp taken{};
  /// The checksum of the savepoint that the job was started from, or 0.
  std::uint64_t origin = 0;
  std::vector<OperatorState> operators;

  // These two describe the file that the checkpoint was read from.
  std::string path;
  std::uint64_t checksum = 0;
};

/// Where the file of a checkpoint has the runs of keyed state that are not in memory.
enum class Runs : bool {
  Shared,    ///< It refers to their files, which must be in the folder `shared` beside it.
  Embedded,  ///< It has a compacted copy of them, and so needs no other file.
};

/// Writes the file atomically, even across a power cut. Throws `Error` if it cannot.
void writeCheckpoint(const Checkpoint& checkpoint, const std::string& path, Disk& disk, Runs runs);

/// Reads all but the runs that are in files. Throws `DamagedCheckpoint`, or `Error` if the file
/// cannot be read or is of a later format.
Checkpoint readCheckpoint(const std::string& path);
/// Reads those runs too, and throws in the same way.
void verifyRuns(const Checkpoint& checkpoint);

/// The paths of the files that have its runs.
std::set<std::string> filesOf(const Checkpoint& checkpoint);

// The same bytes as in the file, for an engine that stores them in its own way.
inline constexpr std::uint64_t checkpointVersion = 2;
void appendTo(std::string& bytes, const Checkpoint& checkpoint);
void appendTo(std::string& bytes, const TaskState& task);
void readFrom(const Reader& rest, Checkpoint& checkpoint, std::uint64_t version);
void readFrom(const Reader& rest, TaskState& task, std::uint64_t version);

/// The suffix that a file's name has while the file is being written.
inline constexpr std::string_view temporarySuffix = ".tmp";

}  // namespace osprey::detail
