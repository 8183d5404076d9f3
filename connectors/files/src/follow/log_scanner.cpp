#include "follow/log_scanner.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "files/listing.hpp"
#include "follow/log_names.hpp"
#include "follow/migration.hpp"
#include "part_files.hpp"

namespace osprey::detail::follow {
namespace {

using namespace std::chrono_literals;

/// A file can be new even if it is this much older than the last known write to its log, because
/// clocks and compressors are not exact. Files are remembered for twice as long.
constexpr Duration timeTolerance = 30s;

Timestamp fileSystemNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Timestamp{std::chrono::seconds{now.tv_sec} + Duration{now.tv_nsec}};
}

// These two ignore errors. A file that cannot be opened is reported when it is to be read.

bool checkQuietly(FollowedFile& file) {
  try {
    return file.check();
  } catch (const Error&) {
    return !file.lost();
  }
}

void confirmQuietly(FollowedFile& file) {
  try {
    file.confirm();
    const bool worthKeeping = file.progress() == Progress::Unread
                                  ? mayKeepUnreadOpen()
                                  : file.progress() == Progress::AtEnd && mayKeepReadOpen();
    if (worthKeeping && !file.lost()) file.open();  // at once, before it can be deleted
  } catch (const Error&) {                          // NOLINT(bugprone-empty-catch)
  }
}

/// Returns the time of the last known write, or nothing if no file of the log has been read.
std::optional<Timestamp> lastWriteOf(std::span<FollowedFile* const> files) {
  std::optional<Timestamp> last;
  for (const FollowedFile* file : files) {
    if (file->progress() != Progress::Skipped) last = std::max(last, {file->state().modified});
  }
  return last;
}

/// Returns a key that two files share if a change to one may be part of the other's rotation. For
/// part files, the key is their folder and number.
std::string rotationGroupOf(std::string_view path) {
  const std::string_view name = namePart(path);
  if (const std::optional<PartName> part = parsePartName(name))
    return fmt::format("{}/{}", folderPart(path), part->number);
  const std::optional<RotatedName> rotated = parseRotatedName(name);
  return rotated && !rotated->ambiguous ? rotated->log : std::string{withoutCompression(name)};
}

/// Stops reading the logs that the source's earlier paths named, and that its paths now leave out.
/// A log that is no longer in its place may have been moved to those, and so stays.
void abandonLogs(const PathPatterns& before, const std::vector<std::string>& now,
                 FollowedFiles& files) {
  std::set<std::filesystem::path> listed;
  std::error_code missing;
  for (const std::string& path : now) {
    for (const InputFile& file : filesAt(path))
      listed.insert(std::filesystem::canonical(file.path, missing));
  }
  for (auto& [split, file] : files) {
    const std::filesystem::path log = std::filesystem::canonical(file.log(), missing);
    if (!missing && before.match(file.log()) && !listed.contains(log)) file.markGone();
  }
}

}  // namespace

/// Matches one survey with the known files, log by log.
class LogScanner::Scan {
 public:
  Scan(LogScanner& scanner, FileSurvey survey, const std::set<std::string>& changing)
      : scanner_{&scanner} {
    const std::size_t codeUnit = codeUnitOf(scanner.decoding_->options);
    candidates_.reserve(survey.files.size());
    for (FoundFile& file : survey.files) {
      Candidate& added = candidates_.emplace_back(std::move(file), codeUnit, scanner.probes_);
      byId_[added.id] = &added;
      if (added.listed) listed_.insert(added.path);
    }
    for (const std::string& path : changing) {
      changing_.insert(rotationGroupOf(path));
      if (const auto rotated = parseRotatedName(namePart(path))) changing_.insert(rotated->log);
    }
    // The parts of one checkpoint are read together, or the first would make the others late.
    for (const std::string& path : survey.hiddenParts) uncommitted_.insert(rotationGroupOf(path));
  }

  void run(bool acceptsGaps, ScanResult& result) {
    for (auto& [split, file] : *scanner_->files_) {
      if (!file.gone()) locate(file);
    }
    for (Candidate& file : candidates_) {
      if (file.link && file.owner == nullptr) findMissedTargets(file);
    }
    groupByLog();
    // Logs with lost files go first. A lost file may now have a name of another log, and that log
    // must not take it as a new file.
    std::vector<std::pair<const std::string, LogFiles>*> order;
    for (auto& entry : logs_) order.push_back(&entry);
    std::ranges::stable_partition(order, [](const auto* entry) {
      return std::ranges::any_of(entry->second.known, &FollowedFile::lost);
    });
    for (auto* const entry : order) update(entry->first, entry->second, acceptsGaps, result);
    std::erase_if(scanner_->opened_,
                  [&](const PreopenedFile& open) { return !undecided_.contains(open.id); });
  }

 private:
  /// Matches a known file with a candidate by its inode.
  void locate(FollowedFile& file) {
    const auto place = byId_.find(file.state().id);
    file.listed = false;
    if (place == byId_.end() || file.truncated() || place->second->owner != nullptr) return;
    Candidate& found = *place->second;
    // If nothing has been read from a closed file, only its name shows that it still belongs to
    // this log.
    if (file.lost() && file.state().digest.length == 0 && found.log != file.log()) return;
    if (file.progress() == Progress::Skipped && found.listed) return file.markGone();

    const std::string oldPath = file.path();
    const std::string oldLog = file.log();
    const bool hasNewLog = found.listed && found.log != oldLog && !listed_.contains(oldLog);
    if (!found.deleted) file.rename(found.path, hasNewLog ? found.log : oldLog);
    if (file.lost() && !checkQuietly(file)) return file.rename(oldPath, oldLog);
    found.owner = &file;
    found.log = file.log();
    file.listed = found.listed;
  }

  /// A link such as `current` may have pointed to other files between the last target that was read
  /// and this one.
  void findMissedTargets(const Candidate& target) {
    const auto isEarlierTarget = [&, scheme = namingScheme(target.path)](std::string_view path) {
      return folderPart(path) == folderPart(target.path) && namingScheme(path) == scheme &&
             naturallyBefore(withoutCompression(path), target.path);
    };
    if (!unlistedLogs_) {
      unlistedLogs_.emplace();
      for (const auto& [split, file] : *scanner_->files_) {
        if (!listed_.contains(file.log())) unlistedLogs_->insert(file.log());
      }
    }
    std::string_view last;
    for (const std::string& log : *unlistedLogs_) {
      if (isEarlierTarget(log) && naturallyBefore(last, log)) last = log;
    }
    if (last.empty()) return;
    for (Candidate& file : candidates_)
      file.wasListed |=
          isEarlierTarget(file.path) && naturallyBefore(last, withoutCompression(file.path));
  }

  void groupByLog() {
    for (auto& [split, file] : *scanner_->files_) {
      if (!file.gone()) logs_[file.log()].known.push_back(&file);
    }
    for (const Candidate& file : candidates_) {
      if (file.listed || file.wasListed ||
          (file.log != file.path && scanner_->patterns_->match(file.log)))
        logs_.try_emplace(file.log);
    }
    for (Candidate& file : candidates_) {
      if (const auto log = logs_.find(file.log); log != logs_.end())
        log->second.found.push_back(&file);
    }
  }

  void update(const std::string& name, LogFiles& log, bool acceptsGaps, ScanResult& result) {
    const bool hasChanges = std::ranges::count(log.found, nullptr, &Candidate::owner) > 0 ||
                            std::ranges::any_of(log.known, [](const FollowedFile* file) {
                              return file->lost() || file->deleted();
                            });
    if (hasChanges && !tryToUpdate(name, log, acceptsGaps, result)) {
      for (const Candidate* file : log.found) undecided_.insert(file->id);
      return;
    }
    for (FollowedFile* file : log.known) confirmQuietly(*file);
  }

  bool tryToUpdate(const std::string& name, LogFiles& log, bool acceptsGaps, ScanResult& result) {
    const std::string group = rotationGroupOf(name);
    if (log.known.empty() && uncommitted_.contains(group)) return false;
    const Timestamp surveyed = scanner_->state_->surveyed;
    const Timestamp lastWrite = lastWriteOf(log.known).value_or(surveyed);
    log.firstScan = scanner_->firstRun_;
    log.watched = scanner_->watched_;
    log.cutoff = scanner_->migrated_ ? std::max(surveyed, lastWrite + 1ns)
                                     : std::min(surveyed, lastWrite) - timeTolerance;
    if (log.known.empty()) log.cutoff = std::min(log.cutoff, firstWriteOf(log) - timeTolerance);
    try {
      if (changing_.contains(group) || changing_.contains(std::string{namePart(name)}))
        throw SurveyOutdated{};
      const LogPlan plan = planLog(log, [this](std::uint64_t hash) { return withFirstLine(hash); });
      // The plan holds only if no file has been truncated while it was made.
      for (FollowedFile* file : log.known) {
        if (!file->lost() && !checkQuietly(*file)) throw SurveyOutdated{};
      }
      for (const std::string& gap : plan.gaps)
        result.gaps.push_back(fmt::format("lines of '{}' may be missing: {}", name, gap));
      if (!plan.gaps.empty() && !acceptsGaps) throw SurveyOutdated{};
      apply(plan);
      return true;
    } catch (const SurveyOutdated&) {
      result.unsettled = true;
      scanner_->stillSearched_.emplace(folderPart(name));
      return false;
    }
  }

  /// At the first scan, the files that later scans will find recent must be remembered.
  [[nodiscard]] Timestamp firstWriteOf(const LogFiles& log) const {
    const auto live = std::ranges::find_if(log.found, &Candidate::isLive);
    return scanner_->firstRun_ && live != log.found.end() ? (*live)->modified : Timestamp::max();
  }

  void apply(const LogPlan& plan) {
    for (const Candidate* copy : plan.waiting) undecided_.insert(copy->id);
    for (FollowedFile* file : plan.gone) file->markGone();
    for (const auto& [file, copy, probe] : plan.moves) {
      copy->taken = true;
      file->moveTo(*copy, copy->descriptor, probe);
      file->listed = copy->listed;
    }
    for (const LogPlan::NewFile& added : plan.added) {
      added.file->taken = true;
      scanner_->add(added);
    }
  }

  std::vector<Candidate*> withFirstLine(std::uint64_t hash) {
    if (!byFirstLine_) {
      std::map<std::uint64_t, std::vector<Candidate*>> all;
      for (Candidate& file : candidates_) {
        // A file whose name belongs to a known log is left to that log.
        const bool explained = logs_.contains(file.log) && !logs_.at(file.log).known.empty();
        if (file.owner != nullptr || explained || file.size == 0) continue;
        try {
          all[file.probe(ContentDigest::window).digest.firstLine].push_back(&file);
        } catch (const SurveyOutdated&) {  // NOLINT(bugprone-empty-catch): a gap is checked twice
        }
      }
      byFirstLine_ = std::move(all);
    }
    return (*byFirstLine_)[hash];
  }

  LogScanner* scanner_;
  std::vector<Candidate> candidates_;
  std::map<FileId, Candidate*> byId_;
  std::set<std::string> listed_;
  std::set<std::string> changing_;     // rotation groups
  std::set<std::string> uncommitted_;  // rotation groups
  std::map<std::string, LogFiles> logs_;
  std::set<FileId> undecided_;
  // These are made when they are first needed.
  std::optional<std::set<std::string>> unlistedLogs_;
  std::optional<std::map<std::uint64_t, std::vector<Candidate*>>> byFirstLine_;
};

LogScanner::LogScanner(const ReadSpec& decoding, SourceState& state, FollowedFiles& files,
                       const PathPatterns& patterns, FolderWatcher& watcher)
    : decoding_{&decoding},
      state_{&state},
      files_{&files},
      patterns_{&patterns},
      watcher_{&watcher},
      firstRun_{!std::exchange(state.follows, true)},
      migrated_{migrateFromV1(state, decoding.options)} {
  if (firstRun_) state.surveyed = fileSystemNow();
  for (auto& [split, saved] : state.logFiles) {
    files.try_emplace(split, split, saved, decoding);
    nextSplit_ = split + 1;
  }
  if (const auto before = std::exchange(state.paths, decoding.options.paths); before != state.paths)
    abandonLogs(PathPatterns{before}, state.paths, files);
}

void LogScanner::keep(std::vector<PreopenedFile> opened) {
  std::ranges::move(opened, std::back_inserter(opened_));
}

ScanResult LogScanner::scan(bool acceptsGaps) {
  const Timestamp began = fileSystemNow();
  ScanResult result;
  FileSurvey found;
  const std::set<std::string> changing = survey(found, checkFiles(result));
  std::ranges::move(found.errors, std::back_inserter(result.errors));
  const std::set<std::string> folders = std::move(found.folders);
  Scan{*this, std::move(found), changing}.run(acceptsGaps, result);
  probes_.evictUnused();

  std::set<std::string> unmatchedLogs;
  for (const auto& [split, file] : *files_) {
    if (!patterns_->match(file.log())) unmatchedLogs.insert(file.log());
  }
  result.watched = watched_ = watcher_->watch(folders, std::move(unmatchedLogs));
  firstRun_ = false;
  if (!result.unsettled) {
    state_->surveyed = began;
    migrated_ = false;
  }
  return result;
}

std::set<std::string> LogScanner::checkFiles(ScanResult& result) {
  std::set<std::string> searched = std::exchange(stillSearched_, {});
  for (auto& [split, file] : *files_) {
    if (file.gone()) continue;
    try {
      const bool wasDeleted = file.deleted();
      const bool inPlace = file.check() && (!file.deleted() ||
                                            (wasDeleted && file.progress() >= Progress::Finished));
      if (!inPlace || file.awaitsScan) searched.emplace(folderPart(file.log()));
    } catch (const Error& error) {
      if (file.progress() != Progress::Skipped) result.errors.emplace_back(error.what());
    }
  }
  return searched;
}

// A listing is not atomic, so one that differs from the last is made a second time.
std::set<std::string> LogScanner::survey(FileSurvey& found, const std::set<std::string>& searched) {
  std::set<std::string> changed;
  for (int attempt = 0; attempt == 0 || (attempt == 1 && !changed.empty()); ++attempt) {
    found = surveyFiles(decoding_->options.paths, *patterns_, *files_, opened_, searched);
    std::vector<std::pair<std::string, FileId>> seen;
    for (const FoundFile& file : found.files) seen.emplace_back(file.path, file.id);
    for (const std::string& path : found.hiddenParts) seen.emplace_back(path, FileId{});
    std::ranges::sort(seen);
    std::vector<std::pair<std::string, FileId>> differing;
    std::ranges::set_symmetric_difference(seen, lastSeen_, std::back_inserter(differing));
    lastSeen_ = std::move(seen);
    changed.clear();
    for (auto& [path, id] : differing) changed.insert(std::move(path));
  }
  return changed;
}

void LogScanner::add(const LogPlan::NewFile& added) {
  const Candidate& found = *added.file;
  const bool unread = added.progress == Progress::Unread;
  const std::uint64_t split = nextSplit_++;
  FollowedFileState& state =
      state_->logFiles[split] = {.path = found.path,
                                 .log = added.isOwnLog || found.log == found.path ? "" : found.log,
                                 .id = found.id,
                                 .born = found.born,
                                 .modified = found.modified,
                                 .size = found.size,
                                 .hole = added.probe.hole,
                                 .digest = added.probe.digest,
                                 .position = {.offset = added.probe.digest.length},
                                 .progress = added.progress};
  FollowedFile& file = files_->try_emplace(split, split, state, *decoding_).first->second;
  file.listed = found.listed;
  if (!unread) return;
  file.keepOpen(found.descriptor);
  checkQuietly(file);
  confirmQuietly(file);
}

void LogScanner::forgetOld() {
  std::map<std::string_view, std::vector<FollowedFile*>> logs;
  std::vector<std::uint64_t> forgotten;
  for (auto& [split, file] : *files_) {
    if (file.progress() < Progress::Finished || file.state().splitIsOpen) {
      logs[file.log()].push_back(&file);
    } else {
      file.gone() ? forgotten.push_back(split) : logs[file.log()].push_back(&file);
    }
  }
  for (const auto& [name, files] : logs) {
    const bool followed = std::ranges::any_of(files, &FollowedFile::listed);
    const Timestamp surveyed = state_->surveyed;
    const Timestamp oldest =
        followed ? std::min(surveyed, lastWriteOf(files).value_or(surveyed)) - (2 * timeTolerance)
                 : surveyed - 1h;
    const auto newest = [&](bool plainOnly) {
      return std::ranges::max(files, {}, [&](const FollowedFile* file) {
        return std::pair{file->path() != file->log() && !(plainOnly && isCompressed(file->path())),
                         file->state().modified};
      });
    };
    const std::array remembered{newest(false), newest(true)};  // `planLog` says why
    for (const FollowedFile* file : files) {
      const bool needed =
          file->progress() < Progress::Finished || file->state().splitIsOpen || file->listed ||
          file->lost() || file->deleted() ||
          (std::ranges::count(remembered, file) > 0 && (followed || patterns_->match(file->log())));
      if (!needed && file->state().modified < oldest) forgotten.push_back(file->split());
    }
  }
  for (const std::uint64_t split : forgotten) {
    files_->erase(split);
    state_->logFiles.erase(split);
  }
}

}  // namespace osprey::detail::follow
