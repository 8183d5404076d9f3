#include "follow/log_plan.hpp"

#include <fmt/format.h>

#include "follow/log_names.hpp"

namespace osprey::detail::follow {
namespace {

using namespace std::chrono_literals;

bool isDone(const FollowedFile& file) { return file.progress() >= Progress::Finished; }

bool isItself(const FollowedFile& file, const Candidate& other) {
  return file.truncated() && other.id == file.state().id;
}

/// Whether `file` seems to be the compressed `source`, judged by name or time alone.
bool looksCompressedFrom(const Candidate& file, const Candidate& source) {
  return file.compressed() && !source.compressed() &&
         (withoutCompression(file.path) == source.path ||
          (source.deleted && file.modified == source.modified));
}

/// A rotation never changes the date in a file's name. It may change a number.
bool couldBeRenamedTo(const FollowedFile& file, const Candidate& other) {
  const std::optional<RotatedName> name = parseRotatedName(namePart(file.path()));
  return file.path() == file.log() || !name || name->counter ||
         withoutCompression(namePart(file.path())) == withoutCompression(namePart(other.path));
}

class Planner {
 public:
  Planner(const LogFiles& log, const FindByFirstLine& findByFirstLine)
      : log_{&log}, findByFirstLine_{&findByFirstLine} {
    for (Candidate* file : log.found) {
      if (file->isLive()) live_ = file;
      if (file->owner == nullptr ? !file->taken : !file->deleted) unknown_.push_back(file);
    }
    sortOldestFirst(unknown_);  // the known files are included to show the numbering's direction
    std::erase_if(unknown_, [](const Candidate* file) { return file->owner != nullptr; });
  }

  LogPlan plan() && {
    // A lost file is found by the content that has been read. Only an empty one is found by its
    // name.
    for (FollowedFile* file : log_->known) {
      if (file->lost() && file->state().digest.length > 0) findByContent(*file);
    }
    setCopiesAside();
    for (FollowedFile* file : log_->known) {
      if (file->lost() && file->state().digest.length == 0) findByName(*file);
      if (file->deleted() && !file->lost()) planDeleted(*file);
    }
    if (!rotated()) findUnnoticedTruncation(*live_->owner);
    addNewFiles();
    checkSuccessor();
    checkCounters();
    checkRetention();
    return std::move(plan_);
  }

 private:
  /// Whether the log's writer has moved to another file.
  [[nodiscard]] bool rotated() const {
    return live_ == nullptr || live_->owner == nullptr || liveIsNew_;
  }

  [[nodiscard]] bool isRecent(const Candidate& file) const {
    return file.modifiedSince(log_->cutoff);
  }

  template <class Test>
  Candidate* oldestUnknown(Test test) const {
    const auto found = std::ranges::find_if(unknown_, [&](Candidate* file) { return test(*file); });
    return found == unknown_.end() ? nullptr : *found;
  }

  /// Whether `file` was compressed from a file that can still be read.
  [[nodiscard]] bool hasSource(const Candidate& file) const {
    return std::ranges::any_of(log_->found, [&](const Candidate* other) {
      return looksCompressedFrom(file, *other) && file.isCopyOf(*other);
    });
  }

  /// Returns the file that `file` was compressed from if that is unknown too, and otherwise `file`.
  [[nodiscard]] Candidate* originalOf(Candidate* file) const {
    if (file == nullptr || !file->compressed()) return file;
    Candidate* const source = oldestUnknown(
        [&](const Candidate& other) { return !other.isLive() && isCopy(*file, other); });
    return source == nullptr ? file : source;
  }

  void move(FollowedFile& file, Candidate& copy, std::uint64_t length) {
    plan_.moves.push_back({&file, &copy, copy.probe(length)});
    std::erase(unknown_, &copy);
  }

  void findByContent(FollowedFile& file) {
    const FollowedFileState& state = file.state();
    const bool distinctive = isDistinctive(state.digest);
    const auto holdsIt = [&](const Candidate& other) {
      // A finished file can only have been compressed, so a longer file is another with the same
      // start.
      const bool exactly = file.progress() == Progress::Skipped ? !isCompressed(state.path)
                                                                : isDone(file) && !distinctive;
      return !isItself(file, other) && (!other.isLive() || other.path == state.path) &&
             (distinctive || (couldBeRenamedTo(file, other) && !hasSource(other))) &&
             other.startsWith(state.digest) &&
             !(exactly && other.probe(state.digest.length).hasMore);
    };
    const auto holdsItSince = [&](const Candidate& other) {
      return (isRecent(other) || other.modifiedSince(state.modified)) && holdsIt(other);
    };
    Candidate* replacement = oldestUnknown(holdsItSince);
    if (replacement == nullptr && distinctive) replacement = oldestUnknown(holdsIt);
    if (replacement == nullptr && distinctive && !isDone(file))
      replacement = findUnderAnyName(file);
    if (replacement == nullptr) return findShorterCopy(file);

    replacement = originalOf(replacement);
    move(file, *replacement, state.digest.length);
    const bool knewOfMore = file.truncated() && state.size > state.hole + state.digest.length;
    if (knewOfMore && !isDone(file) && !isCompressed(state.path)) expectSize(file, *replacement);
  }

  [[nodiscard]] Candidate* findUnderAnyName(const FollowedFile& file) const {
    const FollowedFileState& state = file.state();
    for (Candidate* other : (*findByFirstLine_)(state.digest.firstLine)) {
      if (other->owner == nullptr && !other->taken && !isItself(file, *other) &&
          other->startsWith(state.digest))
        return other;
    }
    return nullptr;
  }

  /// `copytruncate` loses what is written between the copy and the truncation.
  void expectSize(const FollowedFile& file, const Candidate& copy) {
    const std::uint64_t length = file.state().size - file.state().hole;
    if (const std::uint64_t copied = copy.probe(length).digest.length; copied < length) {
      plan_.gaps.push_back(
          fmt::format("'{}' was truncated, and its copy '{}' lacks its last {} bytes", file.path(),
                      copy.path, length - copied));
    }
  }

  /// More may have been written and read after a copy was made.
  void findShorterCopy(FollowedFile& file) {
    const FollowedFileState& state = file.state();
    Candidate* const copy = originalOf(oldestUnknown([&](const Candidate& other) {
      if (other.isLive() || !isRecent(other) || other.modified > state.modified) return false;
      const ContentDigest start = other.probe(ContentDigest::window).digest;
      return start.firstLine == state.digest.firstLine &&
             (start.length < ContentDigest::window || start.head == state.digest.head) &&
             other.probe(state.digest.length).digest.length < state.digest.length;
    }));
    if (copy != nullptr) {
      plan_.added.push_back({copy, Progress::Finished, copy->probe(state.digest.length)});
      std::erase(unknown_, copy);
    }
    markGone(file, copy != nullptr);
  }

  void findByName(FollowedFile& file) {
    // After a checkpoint of the first release, a file may have an offset but no digest.
    const bool fromStart = file.state().position.offset == 0;
    Candidate* const replacement = oldestUnknown([&](const Candidate& other) {
      return !other.isLive() && isRecent(other) && couldBeRenamedTo(file, other) &&
             (!other.ambiguous || other.compressed());
    });
    replacement != nullptr&& fromStart && !isDone(file) ? move(file, *replacement, 0)
                                                        : markGone(file, false);
  }

  void markGone(FollowedFile& file, bool copied) {
    plan_.gone.push_back(&file);
    const bool sawItsEnd = copied || (file.verified() && (file.descriptor() || log_->watched));
    if (isDone(file)) return;
    if (file.progress() == Progress::AtEnd && sawItsEnd) {
      if (!copied) vanished_ = &file;
      return;
    }
    plan_.gaps.push_back(fmt::format(
        "'{}' was {}{}, and any lines that it had from line {} on are in no file that can be found",
        file.path(), file.truncated() ? "emptied" : "deleted or replaced",
        file.verified() ? "" : " while the job was down", file.state().position.line));
  }

  /// Sets aside each copy whose source can still be read. The copy is ignored while that is so.
  void setCopiesAside() {
    for (Candidate* copy : std::vector{unknown_}) {
      const bool needsLook = copy->listed || copy->wasListed || isRecent(*copy);
      if (!needsLook || (copy->isLive() && !copy->compressed())) continue;
      const auto source = std::ranges::find_if(
          log_->found, [&](const Candidate* other) { return isCopy(*copy, *other); });
      // The source of a compressed file cannot be identified until the file has some content.
      const bool unfinished = copy->compressed() && copy->probe(1).cutShort && !copy->isLive();
      if (source == log_->found.end() && !unfinished) continue;
      if (source != log_->found.end() && *source != live_) copies_[*source] = copy;
      if (!copy->deleted) plan_.waiting.push_back(copy);
      std::erase(unknown_, copy);
    }
  }

  [[nodiscard]] bool isCopy(const Candidate& copy, const Candidate& source) const {
    if (&copy == &source || source.compressed() || copies_.contains(&source)) return false;
    if (&source == live_) {
      return copy.modifiedSince(source.born) && !copy.deleted &&
             (!copy.ambiguous || copy.compressed()) && copy.isCopyOf(source) &&
             !wasTruncatedAfter(copy);
    }
    const bool plausible = copy.compressed() || (source.deleted && !copy.deleted && copy.size > 0 &&
                                                 copy.modifiedSince(source.modified));
    if (!plausible || !copy.isCopyOf(source)) return false;
    // A banner alone could be that of any file of the log.
    const ContentDigest start = copy.probe(ContentDigest::window).digest;
    if (isDistinctive(start) || (!source.deleted && looksCompressedFrom(copy, source))) return true;
    const bool hasOwnSource = !looksCompressedFrom(copy, source) && hasSource(copy);
    return source.deleted && copy.born >= source.born && !hasOwnSource &&
           !source.probe(start.length).hasMore;
  }

  /// Call it when the live file starts with all of the copy's content. If that is only a banner,
  /// the live file may have been truncated and have written the banner again. This assumes so,
  /// unless the copy is being made right now.
  [[nodiscard]] bool wasTruncatedAfter(const Candidate& copy) const {
    constexpr Duration timeToTruncate = 200ms;
    const ContentDigest copied = copy.probe(ContentDigest::window).digest;
    const std::uint64_t read = live_->owner == nullptr ? 0 : live_->owner->state().digest.length;
    if (copied.length == 0 || isDistinctive(copied) || read > copied.length ||
        (live_->modified <= copy.modified && !copy.compressed()))
      return false;
    const Duration age = std::chrono::system_clock::now() - copy.modified;
    if (age >= 0s && age < timeToTruncate) throw SurveyOutdated{};
    return true;
  }

  void planDeleted(FollowedFile& file) {
    const FollowedFileState& state = file.state();
    // An editor or rsync has put a longer version in its place.
    if (live_ != nullptr && live_->path == state.path && std::ranges::count(unknown_, live_) > 0 &&
        isDistinctive(state.digest) && live_->size >= state.size && live_->startsWith(state.digest))
      return move(file, *live_, state.digest.length);
    if (!isDone(file) || !file.unchangedFor(timeToSettle)) return;
    const auto copied =
        std::ranges::find_if(copies_, [&](const auto& each) { return each.first->owner == &file; });
    if (copied == copies_.end() || copied->second->deleted) return plan_.gone.push_back(&file);
    move(file, *copied->second, LogContent::all);
  }

  /// If only a banner or nothing had been read, a truncated file may start the same way again.
  void findUnnoticedTruncation(FollowedFile& file) {
    const ContentDigest& digest = file.state().digest;
    Candidate* const copy = oldestUnknown([&](const Candidate& other) {
      const bool truncatedSince = other.compressed() || live_->modified > other.modified ||
                                  (digest.length == 0 && live_->modified == other.modified);
      return truncatedSince && !other.ambiguous && isRecent(other) && other.startsWith(digest);
    });
    if (copy == nullptr || isDone(file)) return;
    move(file, *copy, digest.length);
    unknown_.push_back(live_);
    liveIsNew_ = true;
  }

  /// Whether `file` was this log's live file and was rotated between two scans.
  [[nodiscard]] bool wasMissed(const Candidate& file) const {
    if (log_->firstScan || !rotated() || !isRecent(file)) return false;
    if (!file.ambiguous) return true;
    const std::string scheme = namingScheme(file.path);
    return std::ranges::any_of(plan_.moves,
                               [&](const LogPlan::Move& each) {
                                 return each.file->progress() != Progress::Skipped &&
                                        namingScheme(each.copy->path) == scheme;
                               }) ||
           std::ranges::any_of(log_->known, [&](const FollowedFile* known) {
             return known->progress() != Progress::Skipped && namingScheme(known->path()) == scheme;
           });
  }

  void addNewFiles() {
    // The newest rotated file is remembered, to detect the deletion of old files. The newest
    // uncompressed one is remembered too, because compression may give it a new time.
    const auto newest = [&](bool plainOnly) {
      return std::ranges::max(log_->found, {}, [&](const Candidate* file) {
        return std::pair{!file->isLive() && !file->deleted && !(plainOnly && file->compressed()),
                         file->modified};
      });
    };
    if (unknown_.empty()) return;
    const std::array remembered{newest(false), newest(true)};
    for (Candidate* file : unknown_) {
      if (const bool missed = wasMissed(*file); missed || file->listed || file->wasListed) {
        plan_.added.push_back({.file = file, .isOwnLog = !missed && file->ambiguous});
      } else if (!file->deleted && (isRecent(*file) || std::ranges::count(remembered, file) > 0)) {
        const std::uint64_t length = file->compressed() ? ContentDigest::window : LogContent::all;
        plan_.added.push_back({file, Progress::Skipped, file->probe(length)});
      }
    }
  }

  /// Reports a gap if the last live file has left no copy and the log has rotated unseen. More
  /// files may then have been deleted as too old. This happens to a job that has been paused.
  void checkSuccessor() {
    const auto next = std::ranges::find_if(plan_.added, [](const LogPlan::NewFile& each) {
      return each.progress == Progress::Unread && !each.isOwnLog;
    });
    if (next == plan_.added.end() || next->file->isLive() ||
        next->file->openedAs == next->file->log)
      return;
    const FollowedFile* last = vanished_;
    for (const Candidate* file : log_->found) {
      const bool wasLive = file->owner != nullptr && file->owner->path() == file->log;
      if (wasLive && file->deleted && !isDone(*file->owner) && !copies_.contains(file))
        last = file->owner;
    }
    if (last == nullptr || last->path() != last->log()) return;
    plan_.gaps.push_back(
        fmt::format("it was rotated unseen, and the files before '{}' are gone", next->file->path));
  }

  /// Reports a gap if a number is missing among the files that are to be read.
  void checkCounters() {
    std::vector<const Candidate*> toRead;
    for (const LogPlan::NewFile& each : plan_.added) {
      if (each.progress == Progress::Unread && !each.file->isLive()) toRead.push_back(each.file);
    }
    if (toRead.empty() || log_->known.empty() || !rotated()) return;
    for (const LogPlan::Move& each : plan_.moves) {
      if (!isDone(*each.file)) toRead.push_back(each.copy);
    }
    std::ranges::copy_if(log_->found, std::back_inserter(toRead), [](const Candidate* file) {
      return file->owner != nullptr && !isDone(*file->owner) && !file->isLive();
    });
    const auto counterOf = [](const Candidate* file) {
      const std::optional<RotatedName> name = parseRotatedName(namePart(file->path));
      return name && !file->deleted && !name->ambiguous ? name->counter : std::nullopt;
    };
    const auto [lowest, highest] = std::ranges::minmax(toRead, {}, counterOf);
    if (!counterOf(lowest)) return;
    std::set<std::optional<std::uint64_t>> present;
    for (const Candidate* file : log_->found) present.insert(counterOf(file));
    if (!present.contains(1)) return;  // they may be offsets or process ids
    for (std::uint64_t number = counterOf(lowest).value_or(0); number < counterOf(highest);
         ++number) {
      if (present.contains(number)) continue;
      return plan_.gaps.push_back(
          fmt::format("the file with the number {}, between '{}' and '{}', is gone", number,
                      lowest->path, highest->path));
    }
  }

  /// A file that was empty, or had only the log's usual banner, matches any later file. The oldest
  /// match is certainly the right one only if older files have not been deleted. Otherwise this
  /// reports a gap.
  void checkRetention() {
    const auto isGone = [&](const FollowedFile* file) {
      return std::ranges::count(plan_.gone, file) > 0;
    };
    const auto isOld = [&](const Candidate* file) { return !file->isLive() && !isRecent(*file); };
    const auto survives = [&](const FollowedFile* file) { return isDone(*file) && !isGone(file); };
    if (plan_.gone.empty() || std::ranges::any_of(log_->known, survives) ||
        std::ranges::any_of(unknown_, isOld))
      return;
    for (const LogPlan::Move& each : plan_.moves) {
      const FollowedFile& file = *each.file;
      const ContentDigest& digest = file.state().digest;
      if (isDone(file) || file.verified() || isDistinctive(digest)) continue;
      const auto startsAlike = [&](const Candidate* other) {
        return other != each.copy && other->startsWith(digest);
      };
      if (digest.length > 0 && std::ranges::none_of(log_->found, startsAlike)) continue;
      plan_.gaps.push_back(fmt::format(
          "old files were deleted while the job was down, and nothing shows that '{}' is the one "
          "that it was reading",
          each.copy->path));
    }
  }

  const LogFiles* log_;
  const FindByFirstLine* findByFirstLine_;
  Candidate* live_ = nullptr;
  bool liveIsNew_ = false;
  const FollowedFile* vanished_ = nullptr;  // read to its end, as far as is known, and then lost
  std::vector<Candidate*> unknown_;         // not yet in the plan, the oldest first
  std::map<const Candidate*, Candidate*> copies_;  // by their source, unless that is the live file
  LogPlan plan_;
};

}  // namespace

LogPlan planLog(const LogFiles& log, const FindByFirstLine& findByFirstLine) {
  return Planner{log, findByFirstLine}.plan();
}

}  // namespace osprey::detail::follow
