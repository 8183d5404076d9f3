#include "files/file_shares.hpp"

#include <fmt/format.h>

#include <osprey/runtime/log.hpp>

#include "files/fingerprint.hpp"
#include "files/listing.hpp"

namespace osprey::detail {
namespace {

constexpr std::uint64_t inputSpots = 64;

/// The shares that the tasks have of each file, by split.
using Shares = std::map<std::uint64_t, std::vector<FileShare*>>;

SourceState listAfresh(const ReadOptions& options, bool checkpointed) {
  SourceState all;
  for (const std::string& path : options.paths) {
    const std::vector<InputFile> found = filesAt(path);
    if (found.empty()) refuseToRead(path, whyNoFiles(path));
    for (const InputFile& file : found) {
      FileShare share{all.files.size(), file.path, file.regular, file.size};
      if (checkpointed && file.regular) {
        share.fingerprint = fingerprintOf(file.path, file.size, inputSpots).value_or(0);
      }
      if (file.size > 0 && !isCompressed(file.path) && !options.encoding) {
        share.blocks = ((file.size - 1) / FileShare::blockBytes) + 1;
      }
      share.left = Turns::all(share.blocks);
      all.files.push_back(std::move(share));
    }
  }
  return all;
}

bool holds(const InputFile& file, const FileShare& share) {
  if (file.regular != share.regular) return false;
  return !file.regular || fingerprintOf(file.path, share.size, inputSpots) == share.fingerprint;
}

/// A file may have grown, or have moved with its size unchanged.
void findAgain(const ReadOptions& options, const Shares& shares) {
  std::multimap<std::string, InputFile> listed;
  for (const std::string& path : options.paths) {
    for (const InputFile& file : filesAt(path)) listed.emplace(file.path, file);
  }
  const std::size_t count = listed.size();

  std::vector<const std::vector<FileShare*>*> missing;
  for (const auto& [split, parts] : shares) {
    const auto same = listed.extract(parts.front()->path);
    if (same.empty()) {
      missing.push_back(&parts);
    } else if (!holds(same.mapped(), *parts.front())) {
      throw Error{fmt::format("its input '{}' has been replaced or changed", same.key())};
    }
  }
  for (const std::vector<FileShare*>* parts : missing) {
    const FileShare& share = *parts->front();
    const auto moved = std::ranges::find_if(listed, [&](const auto& each) {
      return each.second.size == share.size && holds(each.second, share);
    });
    if (moved != listed.end()) {
      for (FileShare* part : *parts) part->path = moved->first;
      listed.erase(moved);
    } else if (std::ranges::any_of(*parts,
                                   [](const FileShare* part) { return !part->left.empty(); })) {
      throw Error{fmt::format("its input '{}' is no longer there", share.path)};
    }
  }
  if (listed.empty()) return;
  const std::string& first = listed.begin()->first;
  if (listed.size() == count) {
    throw Error{fmt::format("its input was '{}', and is now '{}'",
                            shares.begin()->second.front()->path, first)};
  }
  warn(fmt::format("'{}'{} was not there when the job first started, and is left out", first,
                   listed.size() == 1 ? "" : fmt::format(", like {} more,", listed.size() - 1)));
}

/// So that nobody need look for the start of a block from the start of the file.
void notePassed(const std::vector<FileShare*>& parts) {
  const FileShare* last = nullptr;
  for (const FileShare* part : parts) {
    if (!part->left.empty() && (last == nullptr || part->left.front() < last->left.front()))
      last = part;
  }
  if (last == nullptr || !last->begun.contains(last->left.front())) return;
  const Position passed = last->begun.at(last->left.front());
  for (FileShare* part : parts) part->passed = passed;
}

std::vector<SourceState> dealAgain(const Shares& shares, std::size_t tasks) {
  std::vector<SourceState> states(tasks);
  std::size_t turn = 0;
  for (const auto& [split, parts] : shares) {
    FileShare whole = *parts.front();
    std::vector<Turns> left;
    for (FileShare* part : parts) {
      left.push_back(part->left);
      whole.begun.merge(part->begun);
    }
    const std::vector<Turns> dealt = deal(left, tasks, turn);
    // The first task remembers a file that has been read.
    const bool done = std::ranges::all_of(dealt, &Turns::empty);
    for (std::size_t task = 0; task < (done ? 1 : tasks); ++task) {
      if (dealt[task].empty() && !done) continue;
      FileShare& own = states[task].files.emplace_back(whole);
      own.left = dealt[task];
      std::erase_if(own.begun, [&](const auto& each) { return !own.left.has(each.first); });
    }
  }
  return states;
}

}  // namespace

std::vector<SourceState> shareFiles(const ReadOptions& options, std::vector<SourceState> saved,
                                    const TaskContext& job) {
  const bool resumed = !saved.empty();
  if (!resumed) saved.push_back(listAfresh(options, job.checkpointed()));
  Shares shares;
  for (SourceState& task : saved) {
    for (FileShare& share : task.files) shares[share.split].push_back(&share);
  }
  if (shares.empty()) throw Error{"it followed its files, and now reads them to their end"};
  if (resumed) findAgain(options, shares);
  for (const auto& [split, parts] : shares) notePassed(parts);
  // A task's watermarks hold for as long as it keeps its blocks.
  return saved.size() == job.parallelism() ? saved : dealAgain(shares, job.parallelism());
}

}  // namespace osprey::detail
