// The fast path for tumbling and sliding windows: a record is folded once, into the slice of time
// that it lies in, however many windows share that slice.
#pragma once

#include <map>
#include <osprey/dsl/records/key_table.hpp>
#include <osprey/dsl/time/windows.hpp>

namespace osprey::detail {

/// The slices none of whose windows has ended, each with an accumulator for each key.
template <class K, class Accumulator>
class Slices {
 public:
  using Table = KeyTable<K, Accumulator>;

  explicit Slices(const Grid& grid) : grid_{grid} { closeUpTo(Timestamp::min()); }

  /// The table for this time. Null if it is in no window, or in one that has ended.
  Table* tableAt(Timestamp time) {
    if (time < current_.span.start || time >= current_.span.end) select(time);
    return table_;
  }

  /// The slice of the last call to `tableAt`.
  [[nodiscard]] const Slice& current() const { return current_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  /// The first window that has not ended.
  [[nodiscard]] std::int64_t firstOpen() const { return firstOpen_; }
  /// Whether any window ends by `watermark` that had not before.
  [[nodiscard]] bool closesBy(Timestamp watermark) const { return watermark >= nextEnd_; }

  /// The first window that has a record in one of these slices.
  [[nodiscard]] std::optional<std::int64_t> firstFilled() const {
    return filled_.empty() ? std::nullopt : std::optional{filled_.begin()->second.first.first};
  }

  /// Calls `take(slice, key, accumulator)` for all that is in windows up to `index`, and forgets
  /// it.
  template <class Take>
  void drainUpTo(std::int64_t index, Take take) {
    while (!filled_.empty() && filled_.begin()->second.first.first <= index) {
      auto& [slice, table] = filled_.begin()->second;
      for (auto& [key, accumulator] : table) take(slice, key, accumulator);
      // The next slice probably has as many keys, so it gets a table that need not grow.
      const bool wellUsed = table.size() >= table.bucket_count() / 4;
      table.clear();
      spare_ = wellUsed ? std::move(table) : Table{};
      filled_.erase(filled_.begin());
      current_ = {};
    }
  }

  /// Calls `visit(key, start, accumulator)`, with the time at which the slice starts.
  template <class Visit>
  void forEach(const Visit& visit) const {
    for (const auto& [start, filled] : filled_) {
      for (const auto& [key, accumulator] : filled.second) visit(key, start, accumulator);
    }
  }

  void closeUpTo(Timestamp watermark) {
    firstOpen_ = grid_.firstOpenAt(watermark);
    nextEnd_ = grid_.window(firstOpen_).end;
    current_ = {};
  }

 private:
  void select(Timestamp time) {
    current_ = grid_.sliceAt(time);
    table_ = nullptr;
    if (current_.first > current_.last || current_.first < firstOpen_) return;
    const auto [entry, isNew] = filled_.try_emplace(current_.span.start);
    if (isNew) entry->second = {current_, std::exchange(spare_, {})};
    table_ = &entry->second.second;
  }

  Grid grid_;
  std::map<Timestamp, std::pair<Slice, Table>> filled_;
  Table spare_;
  Slice current_;
  Table* table_ = nullptr;
  std::int64_t firstOpen_ = 0;
  Timestamp nextEnd_;
};

}  // namespace osprey::detail
