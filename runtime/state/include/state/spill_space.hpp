// One operator's part of the store on disk: its rows, and an index of their timers.
#pragma once

#include <osprey/detail/state/state_store.hpp>

#include "state/state_backend.hpp"

namespace osprey::detail {

/// Writes are buffered until the next read. Only the task's thread may call it.
class SpillSpace {
 public:
  /// The row is valid only during the call.
  using Found = std::function<void(const StateRow&, const DueTimes&)>;

  /// `backend` must outlive it.
  explicit SpillSpace(StateBackend& backend);

  /// `due` is only kept with the row. `putTimer` adds it to the index.
  void put(const StateRow& row, const DueTimes& due = {});
  void erase(std::string_view id);
  /// Erases many rows at the cost of one, but makes reads slower until they are compacted.
  void eraseAll(std::string_view idPrefix);
  void flush();

  /// Calls `found` for each of the rows that exist. The ids must differ.
  void get(std::vector<std::string> ids, const Found& found);
  /// Visits the rows whose ids have this prefix, in order from the id `first` on. Stops when
  /// `visit` returns false.
  void scan(std::string_view idPrefix, std::string_view first,
            const std::function<bool(const StateRow&, const DueTimes&)>& visit);

  /// Visits the rows of all tables.
  void scanAll(const VisitRow& visit);

  /// Returns the timer's place in the index.
  std::string putTimer(TimeDomain domain, Timestamp time, std::string_view id);
  void eraseTimer(TimeDomain domain, Timestamp time, std::string_view id);
  /// Returns the ids for the first `count` timers of one table and domain, from `place` on. Moves
  /// `place` to the timer after those, or clears it if there is none.
  std::vector<std::string> nextTimers(std::string& place, std::size_t count);
  static Timestamp timeOfTimer(std::string_view place);

 private:
  void write(std::string_view key, std::string_view value);
  [[nodiscard]] std::pair<StateRow, DueTimes> decode(std::string_view key,
                                                     std::string_view value) const;

  StateBackend* backend_;
  std::string space_;  // what all its keys start with
  RowBuffer pending_;
  std::string key_;
  std::string value_;
};

/// Appends eight bytes, whose order as text is that of the numbers.
void appendOrdered(std::string& bytes, std::uint64_t number);
void appendOrdered(std::string& bytes, Timestamp time);
/// Reads the time at the start of `bytes`.
Timestamp orderedTimeAt(std::string_view bytes);

}  // namespace osprey::detail
