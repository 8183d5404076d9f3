// Cuts time into slices. All the records of a slice belong to the same tumbling or sliding windows,
// so a record goes into one slice, however many windows share it.
#pragma once

#include <map>
#include <memory>
#include <osprey/detail/dsl/records/key_table.hpp>
#include <osprey/detail/state/state_store.hpp>
#include <osprey/dsl/windows.hpp>

namespace osprey::detail {

/// The slices whose first window has not ended. `Contents` is made from the `Arguments`. It has
/// `clear()` and `tableToPrefetch()`, and if it is keyed state also `startAt(time)`, `close()` and
/// `reopen(closed)`.
template <class Contents, class... Arguments>
class Slices {
 public:
  explicit Slices(const WindowGrid& grid, Arguments... arguments)
      : grid_{grid}, arguments_{arguments...} {
    closeUpTo(Timestamp::min());
  }

  /// Returns the contents of the slice at `time`. Returns null if that is in no window, or in one
  /// that has ended.
  Contents* at(Timestamp time) {
    if (time < current_.span.start || time >= current_.span.end) [[unlikely]] {
      select(time);
    }
    return contents_;
  }

  /// The table to prefetch from. The next records are probably for the same slice as the last one.
  [[nodiscard]] const KeyTableBase* tableToPrefetch() const {
    return contents_ == nullptr ? nullptr : contents_->tableToPrefetch();
  }

  /// The contents of the slice of the last call to `at`, or null.
  [[nodiscard]] Contents* currentContents() const { return contents_; }
  /// The slice of the last call to `at`.
  [[nodiscard]] const Slice& current() const { return current_; }
  [[nodiscard]] const WindowGrid& grid() const { return grid_; }
  /// The first window that has not ended.
  [[nodiscard]] std::int64_t firstOpen() const { return firstOpen_; }
  /// Whether `watermark` ends a window that is still open.
  [[nodiscard]] bool closesBy(Timestamp watermark) const { return watermark >= nextEnd_; }

  /// The first window that has a record in one of these slices.
  [[nodiscard]] std::optional<std::int64_t> firstFilled() const {
    if (isFirstOnDisk()) return grid_.sliceAt(onDisk_.begin()->first).first;
    return filled_.empty() ? std::nullopt : std::optional{filled_.begin()->second.slice.first};
  }

  /// Destroys the contents that the store has moved to disk altogether, since very many slices may
  /// be open. They are made again when they are needed.
  void closeEvicted(const StateStore& store) {
    if (std::exchange(evictionsSeen_, store.evictions()) == store.evictions()) return;
    std::erase_if(filled_, [this](const auto& each) {
      Contents& contents = *each.second.contents;
      const std::optional<StateUsage> closed =
          &contents == contents_ ? std::nullopt : contents.close();
      if (closed) onDisk_.emplace(each.first, *closed);
      return closed.has_value();
    });
  }

  /// Calls `visit(slice, contents)` for each slice of the windows up to `index`, and removes the
  /// slice.
  template <class Visit>
  void drainUpTo(std::int64_t index, Visit visit) {
    for (auto first = firstFilled(); first && *first <= index; first = firstFilled()) {
      if (isFirstOnDisk()) open(grid_.sliceAt(onDisk_.begin()->first));
      auto& [slice, contents] = filled_.begin()->second;
      visit(slice, *contents);
      contents->clear();
      spare_ = std::move(contents);
      filled_.erase(filled_.begin());
      deselect();
    }
  }

  template <class Visit>
  void forEach(const Visit& visit) {
    for (auto& [start, filled] : filled_) visit(*filled.contents);
  }

  void closeUpTo(Timestamp watermark) {
    firstOpen_ = grid_.firstOpenAt(watermark);
    nextEnd_ = grid_.window(firstOpen_).end;
    deselect();
  }

 private:
  struct Filled {
    Slice slice;
    std::unique_ptr<Contents> contents;
  };

  [[gnu::noinline]] void select(Timestamp time) {
    // Out-of-order records switch between slices often, and this lookup is faster than a division.
    auto next = filled_.upper_bound(time);
    if (next == filled_.begin() || time >= std::prev(next)->second.slice.span.end) {
      current_ = grid_.sliceAt(time);
      contents_ = nullptr;
      if (current_.first > current_.last || current_.first < firstOpen_) return;
      open(current_);
    }
    current_ = std::prev(next)->second.slice;
    contents_ = std::prev(next)->second.contents.get();
  }

  /// Makes the slice's contents, unless it has them.
  [[gnu::noinline]] void open(const Slice& slice) {
    Filled& fresh = filled_[slice.span.start];
    if (fresh.contents) return;
    const auto make = [](Arguments... each) { return std::make_unique<Contents>(each...); };
    fresh = {slice, spare_ ? std::move(spare_) : std::apply(make, arguments_)};
    if constexpr (requires { fresh.contents->close(); }) {
      fresh.contents->startAt(slice.span.start);
      if (const auto closed = onDisk_.extract(slice.span.start))
        fresh.contents->reopen(closed.mapped());
    }
  }

  [[nodiscard]] bool isFirstOnDisk() const {
    return !onDisk_.empty() && (filled_.empty() || onDisk_.begin()->first < filled_.begin()->first);
  }

  void deselect() {
    current_ = {};
    contents_ = nullptr;
  }

  WindowGrid grid_;
  std::tuple<Arguments...> arguments_;
  std::map<Timestamp, Filled> filled_;
  std::map<Timestamp, StateUsage> onDisk_;  // the slices that have been closed
  std::uint64_t evictionsSeen_ = 0;
  std::unique_ptr<Contents> spare_;  // reused, so that the next slice need not grow
  Slice current_;
  Contents* contents_ = nullptr;
  std::int64_t firstOpen_ = 0;
  Timestamp nextEnd_;
};

}  // namespace osprey::detail
