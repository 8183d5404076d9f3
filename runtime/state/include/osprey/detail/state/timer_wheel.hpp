// A hierarchical timing wheel, which holds items until their time is due.
#pragma once

#include <array>
#include <bit>
#include <map>
#include <optional>
#include <osprey/core/time.hpp>
#include <utility>
#include <vector>

namespace osprey::detail {

/// Remembers when its owner is scheduled on a `TimerWheel`. A single item is never removed from a
/// wheel: if the owner's time moves later, the owner schedules itself again when the old entry
/// fires. So the many records that extend a session or a time-out cost nothing.
struct TimerHandle {
  std::optional<Timestamp> time;
  /// A later time that was scheduled before `time`, and whose entry is still on the wheel.
  Timestamp superseded = Timestamp::min();

  /// Call it when the owner's entry fires at `now`. Returns false if that entry is stale.
  bool take(Timestamp now) {
    if (superseded == now) superseded = Timestamp::min();
    if (time != now) return false;
    time.reset();
    return true;
  }
};

/// A time is read as digits of six bits. An item lies in the slot of the highest digit in which its
/// time differs from the last time taken. So near times have fine slots and far times have coarse
/// ones, and an item moves only a few times, however many items there are. Not thread-safe.
template <class Item>
class TimerWheel {
 public:
  /// Adds an item constructed from `parts`, unless `handle` shows that one fires by `time` anyway.
  template <class... Parts>
  void schedule(TimerHandle& handle, Timestamp time, const Parts&... parts) {
    if (handle.time && *handle.time <= time) return;
    handle.superseded = std::max(handle.superseded, handle.time.value_or(Timestamp::min()));
    handle.time = time;
    if (time != handle.superseded || time == Timestamp::min()) add(time, Item(parts...));
  }

  void add(Timestamp time, Item item) {
    place(time, std::move(item));
    next_ = std::min(next_.value_or(time), time);
    ++size_;
  }

  /// Removes all items. What `takeNext` has returned stays valid.
  void clear() {
    next_.reset();
    used_ = {};
    slots_.clear();
    overdue_.clear();
    size_ = 0;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// About how much memory the items take. A slot's vector is on average two thirds full.
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(Entry) * 3 / 2; }
  [[nodiscard]] std::optional<Timestamp> next() const { return next_; }
  [[nodiscard]] bool dueBy(Timestamp time) const { return next_ && *next_ <= time; }

  /// Removes the items of the earliest time, and returns them in the order in which they were
  /// added. They are valid until the next call.
  std::vector<Item>& takeNext() {
    due_.clear();
    if (due_.capacity() > maxKeptDueItems) due_.shrink_to_fit();
    if (overdue_.empty()) {
      advanceWheel();
    } else {
      const auto first = overdue_.extract(overdue_.begin());
      for (Entry& entry : first.mapped().entries) due_.push_back(std::move(entry.item));
    }
    next_ = findNext();
    size_ -= due_.size();
    return due_;
  }

  /// Calls `visit(time, item)` for every item, in any order.
  template <class Visit>
  void forEach(Visit visit) {
    const auto visitAll = [&](Slot& slot) {
      for (Entry& entry : slot.entries) visit(entry.time, entry.item);
    };
    for (auto& [time, slot] : overdue_) visitAll(slot);
    for (Slot& slot : slots_) visitAll(slot);
  }

 private:
  static constexpr std::size_t digitBits = 6;
  static constexpr std::size_t digits = 11;
  static constexpr std::size_t slotsPerDigit = 1U << digitBits;
  /// An emptied slot frees its memory if it has room for more entries than this.
  static constexpr std::size_t maxKeptEntries = 256;
  static constexpr std::size_t maxKeptDueItems = 1U << 16U;

  struct Entry {
    Timestamp time;
    Item item;
  };

  struct Slot {
    Timestamp first = Timestamp::max();
    std::vector<Entry> entries;
  };

  /// Maps times to unsigned numbers, and keeps their order.
  static std::uint64_t bitsOf(Timestamp time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ (std::uint64_t{1} << 63U);
  }

  Slot& slotFor(Timestamp time) {
    if (time < lastTaken_) return overdue_[time];
    if (slots_.empty()) slots_.resize(digits * slotsPerDigit);
    const std::size_t digit =
        (std::bit_width((bitsOf(time) ^ bitsOf(lastTaken_)) | 1U) - 1) / digitBits;
    const std::size_t value = (bitsOf(time) >> (digit * digitBits)) % slotsPerDigit;
    used_[digit] |= std::uint64_t{1} << value;
    return slots_[(digit * slotsPerDigit) + value];
  }

  void place(Timestamp time, Item&& item) {
    Slot& slot = slotFor(time);
    slot.entries.push_back({time, std::move(item)});
    slot.first = std::min(slot.first, time);
  }

  /// The index of the earliest slot that has entries, or the number of slots if none has.
  [[nodiscard]] std::size_t firstUsed() const {
    for (std::size_t digit = 0; digit < digits; ++digit) {
      if (used_[digit] != 0) return (digit * slotsPerDigit) + std::countr_zero(used_[digit]);
    }
    return slots_.size();
  }

  [[nodiscard]] std::optional<Timestamp> findNext() const {
    if (!overdue_.empty()) return overdue_.begin()->first;
    const std::size_t index = firstUsed();
    return index < slots_.size() ? std::optional{slots_[index].first} : std::nullopt;
  }

  /// Advances to the earliest time. The later items of its slot move to slots of lower digits.
  void advanceWheel() {
    const std::size_t index = firstUsed();
    used_[index / slotsPerDigit] ^= std::uint64_t{1} << (index % slotsPerDigit);
    Slot& slot = slots_[index];
    lastTaken_ = std::exchange(slot.first, Timestamp::max());
    for (Entry& entry : slot.entries) {
      if (entry.time == lastTaken_) {
        due_.push_back(std::move(entry.item));
      } else {
        place(entry.time, std::move(entry.item));
      }
    }
    slot.entries.clear();
    if (slot.entries.capacity() > maxKeptEntries) slot.entries.shrink_to_fit();
  }

  std::optional<Timestamp> next_;
  std::size_t size_ = 0;
  Timestamp lastTaken_ = Timestamp::min();    // the latest time that was taken
  std::array<std::uint64_t, digits> used_{};  // a bit for each slot
  std::vector<Slot> slots_;                   // by digit, lowest first, and then by its value
  std::map<Timestamp, Slot> overdue_;         // items added for a time before `lastTaken_`
  std::vector<Item> due_;
};

}  // namespace osprey::detail
