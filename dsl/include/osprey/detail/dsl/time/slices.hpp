// Cuts time into slices. All the records of a slice belong to the same tumbling or sliding windows,
// so a record goes into one slice, however many windows share it.
#pragma once

#include <map>
#include <memory>
#include <osprey/detail/dsl/records/key_table.hpp>
#include <osprey/dsl/windows.hpp>

namespace osprey::detail {

/// The slices whose first window has not ended. `Contents` is made from the `Arguments`. It has
/// `clear()` and `tableToPrefetch()`, and may have `startAt(time)`.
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
    return filled_.empty() ? std::nullopt : std::optional{filled_.begin()->second.slice.first};
  }

  /// Calls `visit(slice, contents)` for each slice of the windows up to `index`, and removes the
  /// slice.
  template <class Visit>
  void drainUpTo(std::int64_t index, Visit visit) {
    while (!filled_.empty() && filled_.begin()->second.slice.first <= index) {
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
      Filled& fresh = filled_[current_.span.start];
      if (!fresh.contents) {
        const auto make = [](Arguments... each) { return std::make_unique<Contents>(each...); };
        fresh = {current_, spare_ ? std::move(spare_) : std::apply(make, arguments_)};
        if constexpr (requires { fresh.contents->startAt(time); })
          fresh.contents->startAt(current_.span.start);
      }
    }
    current_ = std::prev(next)->second.slice;
    contents_ = std::prev(next)->second.contents.get();
  }

  void deselect() {
    current_ = {};
    contents_ = nullptr;
  }

  WindowGrid grid_;
  std::tuple<Arguments...> arguments_;
  std::map<Timestamp, Filled> filled_;
  std::unique_ptr<Contents> spare_;  // reused, so that the next slice need not grow
  Slice current_;
  Contents* contents_ = nullptr;
  std::int64_t firstOpen_ = 0;
  Timestamp nextEnd_;
};

}  // namespace osprey::detail
