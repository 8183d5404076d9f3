#include "files/file_shares.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

#include "files/fingerprint.hpp"
#include "files/listing.hpp"

namespace osprey::detail {
namespace {

constexpr std::uint64_t inputSamplePages = 64;

/// The shares that the tasks have of each file, by split.
using Shares = std::map<std::uint64_t, std::vector<FileShare*>>;

FileShare shareOf(const InputFile& file, std::uint64_t split, const BlockCounter& countBlocks,
                  const TaskContext& job) {
  FileShare share{split, file.path, file.regular, file.size};
  share.modified = file.modified;
  if (job.checkpointed() && file.regular) {
    share.fingerprint = fingerprintOf(file.path, file.size, inputSamplePages).value_or(0);
  }
  share.blocks = countBlocks(file);
  if (dataflowOf(job).keepsSplitsWhole) share.blocks = std::min<std::uint64_t>(share.blocks, 1);
  if (share.blocks > 0) share.left = BlockQueue::all(share.blocks);
  return share;
}

SourceState listForFirstRun(const ReadOptions& options, const BlockCounter& countBlocks,
                            const TaskContext& job) {
  SourceState all;
  for (const std::string& path : options.paths) {
    const std::vector<InputFile> found = filesAt(path);
    if (found.empty()) refuseToRead(path, whyNoFiles(path));
    for (const InputFile& file : found)
      all.files.push_back(shareOf(file, all.files.size(), countBlocks, job));
  }
  return all;
}

Shares sharesIn(std::vector<SourceState>& tasks) {
  Shares shares;
  for (SourceState& task : tasks) {
    for (FileShare& share : task.files) shares[share.split].push_back(&share);
  }
  return shares;
}

bool hasWorkLeft(const std::vector<FileShare*>& taskShares) {
  return std::ranges::any_of(taskShares,
                             [](const FileShare* taskShare) { return !taskShare->left.empty(); });
}

/// The input that a checkpoint does not cover.
struct Additions {
  std::vector<InputFile> files;
  /// For each file that has grown since its end was read, the share that read that.
  std::vector<FileShare*> grown;
  /// A file that was written to without growing. Its fingerprint may have missed the change.
  std::string rewritten;

  void compare(const InputFile& file, const std::vector<FileShare*>& taskShares) {
    FileShare* last = *std::ranges::max_element(taskShares, {}, &FileShare::sizeAtEnd);
    const bool endIsRead = last->sizeAtEnd > 0 || !hasWorkLeft(taskShares);
    if (endIsRead && file.size > std::max(last->size, last->sizeAtEnd)) grown.push_back(last);
    const bool sampled = file.size == last->size && file.size > inputSamplePages * fingerprintPage;
    if (sampled && last->modified != Timestamp{} && file.modified != last->modified)
      rewritten = file.path;
  }

  /// Returns an empty string if there are no additions.
  [[nodiscard]] std::string describe() const {
    if (!grown.empty()) return fmt::format("'{}' has grown", grown.front()->path);
    return files.empty() ? "" : fmt::format("'{}' is new", files.front().path);
  }
};

bool matchesShare(const InputFile& file, const FileShare& share) {
  if (file.regular != share.regular) return false;
  return !file.regular ||
         fingerprintOf(file.path, share.size, inputSamplePages) == share.fingerprint;
}

/// Matches the saved files with those that exist now. A file may have grown, or have moved with its
/// size unchanged.
Additions matchSavedFiles(const ReadOptions& options, const Shares& shares) {
  std::multimap<std::string, InputFile> listed;
  for (const std::string& path : options.paths) {
    for (const InputFile& file : filesAt(path)) listed.emplace(file.path, file);
  }
  const std::size_t count = listed.size();

  Additions additions;
  std::vector<const std::vector<FileShare*>*> missing;
  for (const auto& [split, taskShares] : shares) {
    const auto same = listed.extract(taskShares.front()->path);
    if (same.empty()) {
      missing.push_back(&taskShares);
    } else if (matchesShare(same.mapped(), *taskShares.front())) {
      additions.compare(same.mapped(), taskShares);
    } else {
      throw Error{fmt::format("its input '{}' has been replaced or changed", same.key())};
    }
  }
  for (const std::vector<FileShare*>* taskShares : missing) {
    const FileShare& share = *taskShares->front();
    const auto moved = std::ranges::find_if(listed, [&](const auto& each) {
      return each.second.size == share.size && matchesShare(each.second, share);
    });
    if (moved != listed.end()) {
      for (FileShare* taskShare : *taskShares) taskShare->path = moved->first;
      listed.erase(moved);
    } else if (hasWorkLeft(*taskShares)) {
      throw Error{fmt::format("its input '{}' is no longer there", share.path)};
    }
  }
  if (count > 0 && listed.size() == count) {
    throw Error{fmt::format("its input was '{}', and is now '{}'",
                            shares.begin()->second.front()->path, listed.begin()->first)};
  }
  for (const auto& [path, file] : listed) additions.files.push_back(file);
  return additions;
}

void refuseAnyChange(const Additions& additions, const Shares& shares) {
  if (const std::string change = additions.describe(); !change.empty()) throw Error{change};
  if (!additions.rewritten.empty())
    throw Error{fmt::format("'{}' has been written to", additions.rewritten)};
  for (const auto& [split, taskShares] : shares) {
    if (!taskShares.front()->regular) throw Error{whyNotComparable(taskShares.front()->path)};
  }
}

/// Gives the additions to the tasks, and says whether there were any.
bool addWork(const Additions& additions, const BlockCounter& countBlocks,
             std::vector<SourceState>& tasks, const TaskContext& job) {
  if (additions.describe().empty()) return false;
  const Shares shares = sharesIn(tasks);
  if (std::ranges::none_of(shares, [](const auto& each) { return hasWorkLeft(each.second); })) {
    logWarning(additions.describe() + ", and is left out, since its source had already ended");
    return false;
  }
  for (FileShare* share : additions.grown) {
    if (share->sizeAtEnd == 0 && share->size > 0) {  // the first release did not save the end
      logWarning(
          fmt::format("'{}' has grown since it was read, and the rest is left out", share->path));
      continue;
    }
    const std::uint64_t last = share->blocks - 1;
    share->left.strides.insert(share->left.strides.begin(), {last, last + 1, 1});
    share->begun[last] = share->end;
    for (FileShare* taskShare : shares.at(share->split)) taskShare->sizeAtEnd = 0;
  }
  std::uint64_t split = shares.rbegin()->first;
  for (const InputFile& file : additions.files)
    tasks.front().files.push_back(shareOf(file, ++split, countBlocks, job));
  return true;
}

/// Updates `passed`, so that no task has to scan from the start of the file to find a block's
/// start.
void updatePassed(const std::vector<FileShare*>& taskShares) {
  const FileShare* last = nullptr;
  for (const FileShare* taskShare : taskShares) {
    if (!taskShare->left.empty() &&
        (last == nullptr || taskShare->left.front() < last->left.front()))
      last = taskShare;
  }
  if (last == nullptr || !last->begun.contains(last->left.front())) return;
  const Position passed = last->begun.at(last->left.front());
  for (FileShare* taskShare : taskShares) taskShare->passed = passed;
}

std::vector<SourceState> redistribute(const Shares& shares, std::size_t tasks) {
  std::vector<SourceState> states(tasks);
  std::size_t turn = 0;
  for (const auto& [split, taskShares] : shares) {
    FileShare whole = *taskShares.front();
    std::vector<BlockQueue> left;
    for (FileShare* taskShare : taskShares) {
      left.push_back(taskShare->left);
      whole.begun.merge(taskShare->begun);
      if (taskShare->sizeAtEnd > 0)
        std::tie(whole.end, whole.sizeAtEnd) = std::tie(taskShare->end, taskShare->sizeAtEnd);
    }
    const std::vector<BlockQueue> assigned = assignRoundRobin(left, tasks, turn);
    // The first task keeps the share of a file that has been fully read.
    const bool done = std::ranges::all_of(assigned, &BlockQueue::empty);
    for (std::size_t task = 0; task < (done ? 1 : tasks); ++task) {
      if (assigned[task].empty() && !done) continue;
      FileShare& own = states[task].files.emplace_back(whole);
      own.left = assigned[task];
      std::erase_if(own.begun, [&](const auto& each) { return !own.left.has(each.first); });
    }
  }
  return states;
}

}  // namespace

std::vector<SourceState> shareFiles(const ReadOptions& options, std::vector<SourceState> saved,
                                    const TaskContext& job, const BlockCounter& countBlocks) {
  const bool resumed = !saved.empty();
  if (!resumed) saved.push_back(listForFirstRun(options, countBlocks, job));
  Shares shares = sharesIn(saved);
  if (shares.empty()) throw Error{"it followed its files, and now reads them to their end"};
  if (resumed) {
    const Additions additions = matchSavedFiles(options, shares);
    if (hasFinished(job)) refuseAnyChange(additions, shares);
    if (addWork(additions, countBlocks, saved, job)) shares = sharesIn(saved);
  }
  for (const auto& [split, taskShares] : shares) updatePassed(taskShares);
  // A task's watermarks stay valid only while it keeps its blocks, so blocks move only on a
  // rescale.
  return saved.size() == job.parallelism() ? saved : redistribute(shares, job.parallelism());
}

std::string changeSince(const std::vector<std::string>& paths, Timestamp time) {
  for (const std::string& path : paths) {
    for (const InputFile& file : filesAt(path)) {
      if (!file.regular) return whyNotComparable(file.path);
      if (std::max(file.modified, file.born) > time)
        return fmt::format("'{}' has been written to", file.path);
    }
  }
  return {};
}

std::string whyNotComparable(const std::string& pipe) {
  return fmt::format("{} cannot be compared with what was read before",
                     pipe == standardStream ? "stdin" : '\'' + pipe + '\'');
}

}  // namespace osprey::detail
