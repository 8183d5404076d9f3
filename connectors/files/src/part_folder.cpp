#include "files/part_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <random>

#include "part_files.hpp"

namespace osprey::detail {
namespace {

namespace fs = std::filesystem;

struct PartFile : PartName {
  fs::path path;
};

void addParts(const fs::path& folder, std::vector<PartFile>& parts) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, missing}) {
    const std::string name = entry.path().filename();
    if (name.find('=') != std::string::npos) {
      if (!entry.is_symlink(missing)) addParts(entry.path(), parts);
    } else if (const std::optional<PartName> part = parsePartName(name)) {
      parts.push_back({*part, entry.path()});
    }
  }
}

/// Returns the part files, sorted by number.
std::vector<PartFile> partsIn(const fs::path& folder) {
  std::vector<PartFile> parts;
  addParts(folder, parts);
  std::ranges::sort(parts, {}, &PartFile::number);
  return parts;
}

std::string committedPathOf(const fs::path& hidden) {
  const std::string name = hidden.filename();
  return hidden.parent_path() / name.substr(0, name.find('~')).substr(1);
}

/// The records that came after the checkpoint will not come again, so their parts are kept.
void commitLaterParts(SinkState& state, Disk& disk) {
  const std::uint64_t first = state.nextPart;
  for (const PartFile& part : partsIn(state.path)) {
    if (part.number < first) continue;
    state.nextPart = part.number + 1;
    if (part.committed || fs::is_empty(part.path)) {
      if (!part.committed) fs::remove(part.path);
      continue;
    }
    const std::string target = committedPathOf(part.path);
    checkWrite(target, disk.rename(part.path, target));
    checkWrite(target, disk.syncParentFolder(target));
  }
}

}  // namespace

std::vector<SinkState> shareOutFolder(const WriteOptions& options, std::vector<SinkState> saved,
                                      const TaskContext& job) {
  SinkState state{.path = absoluteOutputPath(options.path)};
  checkWrite(options.path, diskOf(job).makeFolder(state.path));
  // Two jobs would give their parts the same names.
  lockOutput(options.path, job, O_RDONLY | O_DIRECTORY);
  for (const SinkState& task : saved) {
    state.nextPart = std::max(state.nextPart, task.nextPart);
    if (state.spread.empty()) state.spread = task.spread;
    if (state.columnTypes.empty()) state.columnTypes = task.columnTypes;
  }
  if (!saved.empty() && !saved.front().path.empty() && saved.front().path != state.path)
    warnOfMove(options.path, saved.front(), job);
  if (!saved.empty() && !dataflowOf(job).replayable) commitLaterParts(state, diskOf(job));
  for (const PartFile& part : partsIn(state.path)) {
    if (!part.committed || part.number < state.nextPart) continue;
    if (!saved.empty()) {
      throw Error{fmt::format("'{}' was committed later, and its records would be written again",
                              part.path.string())};
    }
    if (!options.appends) {
      throw Error{
          fmt::format("cannot write '{}': it has part files already. Remove them, or call append()",
                      options.path)};
    }
    state.nextPart = part.number + 1;
  }
  return std::vector(job.parallelism(), state);
}

void removeAbandonedParts(const SinkState& state, const TaskContext& task) {
  for (const PartFile& part : partsIn(state.path)) {
    if (!part.committed && part.number >= state.nextPart && task.owns(part.task))
      fs::remove(part.path);
  }
}

std::string hiddenPartName(const SinkState& state, const TaskContext& task,
                           std::string_view extension) {
  return fmt::format(".part-{:08}-{}.{}~{:08x}", state.nextPart, task.index(), extension,
                     std::random_device{}());
}

void commitPart(const std::string& folder, const std::string& relative, const SinkState& state,
                Disk& disk) {
  // The folder may have been moved with the job, or the job may now write to another folder.
  for (const fs::path& hidden : {fs::path{folder} / relative, fs::path{state.path} / relative}) {
    const std::string target = committedPathOf(hidden);
    const std::error_code error = disk.rename(hidden, target);
    if (error != std::errc::no_such_file_or_directory) checkWrite(target, error);
    if (fs::exists(target)) checkWrite(target, disk.syncParentFolder(target));
  }
}

}  // namespace osprey::detail
