// A job's checkpoint folder.
#pragma once

#include <map>

#include "checkpoint/checkpoint.hpp"
#include "checkpoint/folder.hpp"

namespace osprey::detail {

/// Reads and writes a job's checkpoint folder, and holds the folder's lock until it is destroyed.
/// Not thread-safe. Its calls throw `Error`.
class CheckpointStore : public CheckpointFolder {
 public:
  /// Creates the folder if needed. Waits briefly for the lock, in case another job is just ending.
  CheckpointStore(std::string path, std::size_t keep, Disk& disk);

  /// Returns the newest undamaged checkpoint, or nothing if the job has never taken one. If there
  /// is one, `fallingBack` is called for each newer one that is damaged, and may throw.
  [[nodiscard]] std::optional<Checkpoint> newest(
      const std::function<void(const DamagedCheckpoint&)>& fallingBack) const;
  /// Returns the newest checkpoint whose own file can be read, even if its shared files cannot.
  [[nodiscard]] std::optional<Checkpoint> newestReadable() const;
  /// Whether the job has read all its input, and committed its last checkpoint.
  [[nodiscard]] bool finished() const { return finished_; }

  /// A number higher than that of any checkpoint that the folder has had.
  [[nodiscard]] std::uint64_t nextNumber() const { return latest_ + 1; }
  /// Call it when no task of an earlier attempt is left, before new ones start. The shared files
  /// that those have left are deleted once no checkpoint needs them.
  void adoptSharedFiles();
  /// Writes the checkpoint. Deletes all but the newest `keep`, and the shared files that only the
  /// deleted ones needed.
  void add(const Checkpoint& checkpoint);
  /// Writes a savepoint, in the folder if `path` is empty. Returns the file's path.
  [[nodiscard]] std::string addSavepoint(const Checkpoint& checkpoint, std::string path) const;
  void markFinished();

  /// The lock file's descriptor. The folder stays locked while any process has a copy of it open.
  [[nodiscard]] int lock() const { return lock_.get(); }

 private:
  void lockFolder();
  void moveMarker(std::string_view kind);
  void prune();

  std::size_t keep_;
  Disk* disk_;
  Descriptor lock_;
  std::uint64_t latest_ = 0;
  bool finished_ = false;
  /// The path of an empty file whose name has the latest number. It reveals a missing checkpoint.
  std::string markerPath_;
  /// The names of the shared files that each checkpoint needs, as far as they have been read.
  std::map<std::uint64_t, std::set<std::string>> filesByCheckpoint_;
  /// The names of the shared files that are the store's to delete. Any other is still being written
  /// by a task, for a checkpoint to come.
  std::set<std::string> ownFiles_;
};

}  // namespace osprey::detail
