#include "checkpoint/checkpoint_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ranges>

#include "state/run_folder.hpp"

namespace osprey::detail {
namespace {

Descriptor openOrCreate(const std::string& path) {
  return Descriptor{open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
}

std::set<std::string> sharedFileNamesOf(const Checkpoint& checkpoint) {
  std::set<std::string> names;
  for (const std::filesystem::path path : filesOf(checkpoint)) names.insert(path.filename());
  return names;
}

}  // namespace

CheckpointStore::CheckpointStore(std::string path, std::size_t keep, Disk& disk)
    : CheckpointFolder{std::move(path)}, keep_{keep}, disk_{&disk} {
  check(disk.makeFolder(folder()));
  if (!numbersOf(flinkRun).empty()) {
    throw Error{fmt::format(
        "'{}' has the checkpoints of a job on Flink, and only --engine flink can resume from them",
        folder())};
  }
  lockFolder();
  ScratchFolder::removeAbandoned(folder());
  for (const std::string_view kind : {checkpointFile, savepointFile}) {
    for (const std::uint64_t number : numbersOf(kind, temporarySuffix)) {
      unlink((pathOf(kind, number) += temporarySuffix).c_str());
    }
  }
  for (const std::string_view kind : {checkpointFile, latestMarker, finishedMarker}) {
    const std::vector<std::uint64_t> numbers = numbersOf(kind);
    if (numbers.empty()) continue;
    if (kind != checkpointFile) markerPath_ = pathOf(kind, numbers.front());
    finished_ = kind == finishedMarker && numbers.front() >= latest_;
    latest_ = std::max(latest_, numbers.front());
  }
  // The last run may have been killed before it synced the folder, and sinks are about to commit on
  // the strength of this checkpoint.
  check(disk.syncParentFolder(pathOf(checkpointFile, latest_)));
}

void CheckpointStore::lockFolder() {
  const std::string path = std::filesystem::path{folder()} / "osprey.lock";
  lock_ = openOrCreate(path);
  if (!lock_) check(lastError());
  const std::error_code error = takeLock(lock_.get());
  if (error == std::errc::device_or_resource_busy) {
    pid_t holder = 0;
    std::ifstream{path} >> holder;
    throw Error{fmt::format("the checkpoint folder '{}' is in use by another job, in process {}",
                            folder(), holder)};
  }
  check(error);
  check(writeAll(lock_.get(), fmt::format("{:<10}\n", getpid())));
}

std::optional<Checkpoint> CheckpointStore::newest(
    const std::function<void(const DamagedCheckpoint&)>& fallingBack) const {
  if (latest_ == 0) return std::nullopt;
  std::vector<std::uint64_t> numbers = numbersOf(checkpointFile);
  if (numbers.empty() || numbers.front() != latest_) numbers.insert(numbers.begin(), latest_);
  std::vector<DamagedCheckpoint> damaged;
  for (const std::uint64_t number : numbers) {
    Checkpoint checkpoint;
    try {
      verifyRuns(checkpoint = readCheckpoint(pathOf(checkpointFile, number)));
    } catch (const DamagedCheckpoint& damage) {
      damaged.push_back(damage);
      continue;
    }
    std::ranges::for_each(damaged, fallingBack);
    return checkpoint;
  }
  throw Error{fmt::format(
      "cannot resume: {}, and there is no older checkpoint that is whole. Put back a good copy of "
      "that file, or to start again from the beginning, give the job a new checkpoint folder",
      damaged.front().what())};
}

std::optional<Checkpoint> CheckpointStore::newestReadable() const {
  for (const std::uint64_t number : numbersOf(checkpointFile)) {
    try {
      return readCheckpoint(pathOf(checkpointFile, number));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an older one may be readable
    }
  }
  return std::nullopt;
}

void CheckpointStore::adoptSharedFiles() {
  std::error_code none;
  for (const auto& entry :
       std::filesystem::directory_iterator{SharedFolder::pathIn(folder()), none}) {
    if (std::string name = entry.path().filename(); RunFolder::isNameOfRun(name))
      ownFiles_.insert(std::move(name));
  }
}

void CheckpointStore::add(const Checkpoint& checkpoint) {
  writeCheckpoint(checkpoint, pathOf(checkpointFile, checkpoint.number), *disk_, Runs::Shared);
  latest_ = checkpoint.number;
  moveMarker(latestMarker);
  const std::set<std::string>& names = filesByCheckpoint_[latest_] = sharedFileNamesOf(checkpoint);
  ownFiles_.insert(names.begin(), names.end());
  prune();
}

// A checkpoint is deleted before its shared files. So after a kill in between, each checkpoint that
// is left is whole, and the next attempt adopts the files.
void CheckpointStore::prune() {
  const std::vector<std::uint64_t> numbers = numbersOf(checkpointFile);
  for (const std::uint64_t number : numbers | std::views::drop(keep_)) {
    unlink(pathOf(checkpointFile, number).c_str());
    filesByCheckpoint_.erase(number);
  }
  std::set<std::string> unneeded = ownFiles_;
  for (const std::uint64_t number : numbers | std::views::take(keep_)) {
    if (unneeded.empty()) return;
    try {
      if (!filesByCheckpoint_.contains(number))
        filesByCheckpoint_[number] =
            sharedFileNamesOf(readCheckpoint(pathOf(checkpointFile, number)));
    } catch (const Error&) {
      return;  // it may need any of them
    }
    for (const std::string& name : filesByCheckpoint_[number]) unneeded.erase(name);
  }
  const std::filesystem::path shared = SharedFolder::pathIn(folder());
  for (const std::string& name : unneeded) {
    unlink((shared / name).c_str());
    ownFiles_.erase(name);
  }
}

std::string CheckpointStore::addSavepoint(const Checkpoint& checkpoint, std::string path) const {
  if (path.empty()) path = pathOf(savepointFile, checkpoint.number);
  if (std::error_code unknown; std::filesystem::exists(path, unknown)) {
    throw Error{
        fmt::format("cannot write '{}': it exists, and a savepoint replaces nothing", path)};
  }
  writeCheckpoint(checkpoint, path, *disk_, Runs::Embedded);
  return path;
}

void CheckpointStore::markFinished() { moveMarker(finishedMarker); }

void CheckpointStore::moveMarker(std::string_view kind) {
  const std::string path = pathOf(kind, latest_);
  if (markerPath_.empty() || disk_->rename(markerPath_, path)) {
    if (!openOrCreate(path)) check(lastError());
  }
  markerPath_ = path;
  finished_ = kind == finishedMarker;
  check(disk_->syncParentFolder(path));
}

}  // namespace osprey::detail
