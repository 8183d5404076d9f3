#include "files/follower.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <osprey/runtime/log.hpp>
#include <set>

#include "files/catch_up.hpp"
#include "files/followed_file.hpp"
#include "files/rotation.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr std::size_t mostOpen = 128;
/// A writer goes on with a renamed file until it is told of the new one.
constexpr Duration timeToSettle = 5s;
constexpr Duration timeToForget = 1h;

class Follower final : public Reading {
 public:
  Follower(const Decoding& decoding, SourceState& state)
      : decoding_{&decoding},
        positions_{&state.followed},
        surveyed_{&state.surveyed},
        resumed_{std::exchange(state.follows, true)} {
    for (const std::string& path : decoding.options.paths) {
      if (!filesAt(path).empty()) continue;
      if (!std::filesystem::is_directory(folderOf(path)))
        refuseToRead(path, "its folder does not exist");
      warn(fmt::format("waiting for '{}': {}", path, whyNoFiles(path)));
    }
    const std::vector<InputFile> missed = catchUp(state.followed, state.surveyed);
    for (auto& [split, saved] : state.followed) add(split, saved);
    for (const InputFile& file : missed) adopt(file);
    survey();
    for (auto& [split, entry] : entries_) {
      if (!entry.listed && !entry.file.isOpen()) entry.file.open();
    }
    if (decoding.options.fromEnd && !resumed_) skipToPresent();
    started_ = true;
  }

  Poll next(Intake& intake) override {
    if (watcher_.takeEvents()) {
      survey();
      settle(intake);
    }
    for (auto& [split, entry] : entries_) {
      if (!entry.file.atEnd()) openSplit(split, entry, intake);
    }

    // Of a file and those that it was rotated to, the older is drained first.
    std::set<std::string> busy;
    for (auto& [split, entry] : entries_) {
      if (!busy.contains(entry.family) && step(split, entry, intake)) busy.insert(entry.family);
    }
    // A checkpoint must not come between forgetting a file and finding its copy.
    const bool surveys = std::exchange(surveyDue_, false);
    if (surveys) survey();
    return busy.empty() && !surveys ? Poll::Idle : Poll::More;
  }

  [[nodiscard]] int waitOn() const override { return watcher_.descriptor(); }

  void skipToPresent() override {
    for (auto& [split, entry] : entries_) {
      for (auto step = FollowedFile::Step::Read; step != FollowedFile::Step::AtEnd;) {
        if (!open(entry) || !entry.file.changed()) break;
        step = entry.file.step(nullptr);
        if (step == FollowedFile::Step::Truncated) entry.file.rewind();
      }
    }
  }

 private:
  struct Entry {
    Entry(SplitPosition& saved, const Decoding& decoding, const Watcher& watcher)
        : file{saved, decoding, watcher}, family{baseName(saved.path)} {}

    FollowedFile file;
    std::string family;
    Steady::time_point lastRead = Steady::now();
    /// One of the paths still stands for it.
    bool listed = true;
    bool holdsWatermark = false;
  };

  void add(std::uint64_t split, SplitPosition& saved) {
    entries_.try_emplace(split, saved, *decoding_, watcher_);
    nextSplit_ = split + 1;
  }

  /// Matches the files that are there now with those that are known.
  void survey() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);  // the clock that files are stamped by
    *surveyed_ = Timestamp{std::chrono::seconds{now.tv_sec} + Duration{now.tv_nsec}};
    std::map<std::pair<std::uint64_t, std::uint64_t>, InputFile> found;
    std::set<std::string> folders;
    for (const std::string& path : decoding_->options.paths) {
      watcher_.watchFolder(folderOf(path));
      tolerating(path, [&] {
        for (const InputFile& file : filesAt(path)) {
          if (!file.regular) refuseToRead(file.path, "only files can be followed");
          found.try_emplace(file.deviceAndInode, file);
          folders.insert(std::filesystem::path{file.path}.parent_path());
        }
      });
    }
    for (const std::string& folder : folders) watcher_.watchFolder(folder);

    for (auto& [split, entry] : entries_) {
      const auto node = found.extract(entry.file.saved().deviceAndInode);
      entry.listed = !node.empty();
      if (entry.listed) entry.file.seen(node.mapped());
    }
    awaited_.clear();
    std::vector<InputFile> fresh;
    for (auto& [identity, file] : found) fresh.push_back(std::move(file));
    std::ranges::sort(fresh, {},
                      [](const InputFile& file) { return std::tie(file.modified, file.path); });
    for (const InputFile& file : fresh) tolerating(file.path, [&] { adopt(file); });
  }

  void adopt(const InputFile& file) {
    const std::optional<Position> start =
        started_ || resumed_ ? copies_.startOf(file, *positions_) : Position{};
    if (!start) return awaited_.push_back(file);
    const std::uint64_t split = nextSplit_;
    add(split, (*positions_)[split] = {.path = file.path,
                                       .position = *start,
                                       .deviceAndInode = file.deviceAndInode,
                                       .modified = file.modified});
    FollowedFile& followed = entries_.at(split).file;
    followed.seen(file);
    if (countOpen() < mostOpen) followed.open();  // at once, before it can be renamed
  }

  /// Once the job runs, a file that cannot be opened may be in the middle of a rotation.
  template <class Work>
  void tolerating(const std::string& path, Work work) {
    try {
      work();
    } catch (const Error& error) {
      if (!started_) throw;
      if (std::error_code gone;
          std::filesystem::exists(path, gone) && warnedOf_.insert(path).second) {
        warn(fmt::format("{}; it will be tried again", error.what()));
      }
    }
  }

  [[nodiscard]] std::size_t countOpen() const {
    return std::ranges::count_if(entries_,
                                 [](const auto& each) { return each.second.file.isOpen(); });
  }

  /// Makes room by closing the file that has been quiet longest.
  bool open(Entry& entry) {
    if (entry.file.isOpen()) return true;
    if (entry.file.atEnd() || !entry.listed) return false;
    if (countOpen() >= mostOpen) {
      Entry* quietest = nullptr;
      for (auto& [split, other] : entries_) {
        if (!other.file.isOpen() || !other.file.atEnd()) continue;
        if (quietest == nullptr || other.lastRead < quietest->lastRead) quietest = &other;
      }
      if (quietest == nullptr) return false;
      quietest->file.close();
    }
    tolerating(entry.file.saved().path, [&] { entry.file.open(); });
    return entry.file.isOpen();
  }

  /// Whether anything was read.
  bool step(std::uint64_t split, Entry& entry, Intake& intake) {
    if (!open(entry) || !entry.file.changed()) return false;
    openSplit(split, entry, intake);
    intake.enterSplit(split);
    const FollowedFile::Step step = entry.file.step(&intake);
    if (step == FollowedFile::Step::Read) entry.lastRead = Steady::now();
    if (step == FollowedFile::Step::Truncated) {
      if (!copyHasTheRest(entry)) entry.file.flush(intake);
      copies_.remember(entry.file.saved());
      entry.file.rewind();
      surveyDue_ = true;
    }
    return true;
  }

  /// If so, a half-written last line is whole in the copy.
  bool copyHasTheRest(const Entry& emptied) {
    survey();
    return std::ranges::any_of(awaited_, [&](const InputFile& copy) {
      return baseName(copy.path) == emptied.family &&
             (isCompressed(copy.path) || copy.size >= emptied.file.saved().bytesRead);
    });
  }

  static void openSplit(std::uint64_t split, Entry& entry, Intake& intake) {
    if (!std::exchange(entry.holdsWatermark, true)) intake.openSplits({&split, 1});
  }

  /// Lets go of rotated files, step by step as they stay quiet.
  void settle(Intake& intake) {
    const Steady::time_point now = Steady::now();
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto current = next++;
      const std::uint64_t split = current->first;
      Entry& entry = current->second;
      FollowedFile& file = entry.file;
      const Duration quiet = now - entry.lastRead;
      if ((entry.listed && !isRotated(file.saved().path)) || quiet < timeToSettle) continue;
      if (file.isOpen() ? file.changed() : entry.listed && !file.atEnd()) continue;

      const bool gone = !entry.listed && (!file.isOpen() || file.deleted() || quiet > timeToForget);
      if (file.isOpen() && (gone || writerHasMoved(entry))) {
        intake.enterSplit(split);
        file.flush(intake);
        entry.holdsWatermark = true;  // a record has opened its split again
      }
      if (std::exchange(entry.holdsWatermark, false)) intake.endSplit(split);
      if (!gone) continue;
      if (!file.atEnd() && file.saved().deviceAndInode.second != 0)
        warn(fmt::format("'{}' went away before it was read to its end", file.saved().path));
      copies_.remember(file.saved());
      surveyDue_ = true;
      entries_.erase(current);
      positions_->erase(split);
    }
  }

  [[nodiscard]] bool writerHasMoved(const Entry& from) const {
    return isCompressed(from.file.saved().path) ||
           std::ranges::any_of(entries_, [&](const auto& each) {
             const Entry& other = each.second;
             return other.file.saved().path == from.family && other.lastRead > from.lastRead &&
                    other.file.saved().bytesRead > 0;
           });
  }

  const Decoding* decoding_;
  Positions* positions_;
  Timestamp* surveyed_;
  bool resumed_;
  Watcher watcher_;
  std::map<std::uint64_t, Entry> entries_;  // by split, so the oldest first
  Copies copies_;
  std::vector<InputFile> awaited_;  // copies of files that are still followed
  std::set<std::string> warnedOf_;
  std::uint64_t nextSplit_ = 0;
  bool started_ = false;
  bool surveyDue_ = false;
};

}  // namespace

std::unique_ptr<Reading> followFiles(const Decoding& decoding, SourceState& state) {
  return std::make_unique<Follower>(decoding, state);
}

}  // namespace osprey::detail
