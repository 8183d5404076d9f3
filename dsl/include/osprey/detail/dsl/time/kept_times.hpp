// What `distinct` remembers of one key.
#pragma once

#include <osprey/core/time.hpp>
#include <vector>

namespace osprey::detail {

/// For each record that was kept, the time at which it stops suppressing duplicates. A key has
/// several of these end times if records are out of order, or the watermark lags.
class KeptTimes {
 public:
  /// Whether a kept record is less than `within` before or after `time`. A record whose end time is
  /// at or before `now` does not count.
  [[nodiscard]] bool covers(Timestamp time, Duration within, Timestamp now) const;
  void add(Timestamp end);
  /// Removes the end times up to `now`, and returns whether any are left.
  bool forgetUpTo(Timestamp now);

  [[nodiscard]] Timestamp firstEnd() const { return earlier_.empty() ? last_ : earlier_.front(); }

  [[nodiscard]] std::size_t heapBytes() const { return earlier_.capacity() * sizeof(Timestamp); }

  template <class Visit>
  void forEachEnd(Visit visit) const {
    for (const Timestamp end : earlier_) visit(end);
    visit(last_);
  }

 private:
  Timestamp last_ = Timestamp::min();  // not in the vector, so most keys allocate nothing
  std::vector<Timestamp> earlier_;     // in order
};

}  // namespace osprey::detail
