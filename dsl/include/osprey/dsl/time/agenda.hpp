// Things to be done at points in time.
#pragma once

#include <map>
#include <optional>
#include <osprey/runtime/time.hpp>
#include <vector>

namespace osprey::detail {

/// The time at which something is on an agenda, kept with that thing. Nothing is ever taken off an
/// agenda: a thing whose time moves later is put back when it comes up, which costs nothing for
/// each of the many records that push a session or a time-out further.
struct Booking {
  std::optional<Timestamp> time;
  /// A later time that it was booked for, and where it still stands on the agenda.
  Timestamp displaced = Timestamp::min();

  /// The thing has come up at `now`. False if that entry is stale.
  bool take(Timestamp now) {
    if (displaced == now) displaced = Timestamp::min();
    if (time != now) return false;
    time.reset();
    return true;
  }
};

template <class Item>
class Agenda {
 public:
  /// Adds the item made of `parts`, unless `booking` says that it comes up by `time` anyway.
  template <class... Parts>
  void book(Booking& booking, Timestamp time, const Parts&... parts) {
    if (booking.time && *booking.time <= time) return;
    booking.displaced = std::max(booking.displaced, booking.time.value_or(Timestamp::min()));
    booking.time = time;
    if (time != booking.displaced || time == Timestamp::min()) items_[time].emplace_back(parts...);
  }

  [[nodiscard]] std::optional<Timestamp> next() const {
    return items_.empty() ? std::nullopt : std::optional{items_.begin()->first};
  }

  [[nodiscard]] bool dueBy(Timestamp time) const {
    return !items_.empty() && items_.begin()->first <= time;
  }

  /// Calls `visit(time, item)` for each item at the first time, in the order of booking. The visit
  /// must `take` the booking.
  template <class Visit>
  void takeNext(Visit visit) {
    const auto due = items_.extract(items_.begin());
    for (const auto& item : due.mapped()) visit(due.key(), item);
  }

 private:
  std::map<Timestamp, std::vector<Item>> items_;
};

}  // namespace osprey::detail
