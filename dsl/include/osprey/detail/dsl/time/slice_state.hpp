// The accumulators of all keys in one slice.
#pragma once

#include <map>
#include <osprey/detail/dsl/state/keyed_state.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

/// The namespace of a slice's rows is its start, and then the number of the segment unless that is
/// 0.
std::string sliceNamespace(Timestamp start, std::uint64_t segment);
Timestamp sliceStartOf(const StateRow& row);
std::uint64_t sliceSegmentOf(const StateRow& row);

/// An accumulator that keeps its records would be read from disk or saved again and again as it
/// grows, or be too busy to evict. Once that happens, new records go to a new segment, and the
/// earlier ones stay as they are. A key's segments are merged when the slice is drained.
template <class K, class A>
class SliceState {
  using Accumulator = AccumulatorOf<A>;
  static constexpr bool hasSegments = requires { A::keepsRecords; };

 public:
  /// An entry has the start of a slice and its accumulator.
  static constexpr auto table = KeyedTable<K, Timestamp, Accumulator>{"slices"}.withNamespaces();

  SliceState(StateStore* store, A* aggregator)
      : store_{store}, aggregator_{aggregator}, current_{&segmentAt(0)} {}

  /// Call it while the slice is empty.
  void startAt(Timestamp start) { current_->setNamespace(sliceNamespace(start_ = start, 0)); }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return current_->tableToPrefetch(); }

  void fetch(std::span<const Hashed<K>> keys) {
    if (hasSegments && current_->hasBusyLargeValues())
      current_ = &segmentAt(segments_.rbegin()->first + 1);
    current_->fetch(keys);
  }

  [[nodiscard]] bool empty() const { return segments_.size() == 1 && current_->empty(); }

  // These two work as those of `KeyedState`.
  [[nodiscard]] std::optional<StateUsage> close() {
    return segments_.size() == 1 ? current_->close() : std::nullopt;
  }
  void reopen(StateUsage closed) { current_->reopen(closed); }

  Accumulator& at(const Hashed<K>& key) {
    return current_->at(key, [this] { return aggregator_->create(); }).value;
  }

  void merge(const Hashed<K>& key, Accumulator& part) {
    auto* const known = current_->find(key);
    known != nullptr ? mergeInto(*aggregator_, known->value, part)
                     : void(current_->add(key, std::move(part)));
  }

  void restore(const StateRow& row) {
    segmentAt(sliceSegmentOf(row)).restore(row);
    current_ = segments_.rbegin()->second.get();
  }

  /// Works as `KeyedState::drain`, and gives each key once.
  template <class Visit>
  void drain(Visit visit) {
    for (auto segment = segments_.begin(); segment != segments_.end(); ++segment) {
      segment->second->drain([&](Entries entries) {
        if constexpr (hasSegments) {
          if (std::next(segment) != segments_.end()) return mergeLater(segment, entries, visit);
        }
        visit(entries);
      });
    }
  }

  /// Call it after `drain`.
  void clear() {
    segments_.erase(std::next(segments_.begin()), segments_.end());
    current_ = segments_.begin()->second.get();
  }

 private:
  struct Layout {
    static constexpr RowFormat format = table.format();
    SliceState* owner;

    void save(const Accumulator& accumulator, RowWriter& row) const {
      table.put(row, owner->start_, accumulator);
    }
    /// Two keys of an earlier release may now be one, so there may be several entries.
    [[nodiscard]] Accumulator load(const StateRow& row) const {
      std::optional<Accumulator> total;
      table.forEach(row, [&](Timestamp /*start*/, Accumulator&& part) {
        total ? mergeInto(*owner->aggregator_, *total, part) : void(total.emplace(std::move(part)));
      });
      return std::move(total).value();  // NOLINT(bugprone-unchecked-optional-access)
    }
  };

  using Segment = KeyedState<K, Accumulator, Layout>;
  using Segments = std::map<std::uint64_t, std::unique_ptr<Segment>>;
  using Entries = std::span<typename Segment::Entry>;

  Segment& segmentAt(std::uint64_t number) {
    std::unique_ptr<Segment>& segment = segments_[number];
    if (!segment) {
      segment = std::make_unique<Segment>(*store_, Layout{this}, true);
      segment->setNamespace(sliceNamespace(start_, number));
    }
    return *segment;
  }

  /// A whole accumulator may be large, so this frees each before it merges the next.
  template <class Visit>
  void mergeLater(Segments::iterator segment, Entries entries, Visit& visit) {
    for (auto& entry : entries) {
      for (auto later = std::next(segment); later != segments_.end(); ++later) {
        auto* const part = later->second->find(entry.key);
        if (part == nullptr) continue;
        mergeInto(*aggregator_, entry.value, part->value);
        later->second->erase(part);
      }
      visit(Entries{&entry, 1});
      entry.value = aggregator_->create();
      store_->trim();
    }
  }

  StateStore* store_;
  A* aggregator_;
  Timestamp start_{};
  Segments segments_;
  Segment* current_;  // the last
};

}  // namespace osprey::detail
