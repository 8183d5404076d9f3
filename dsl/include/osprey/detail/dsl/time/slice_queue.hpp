// One key's slices within a sliding window, and their total.
#pragma once

#include <osprey/detail/dsl/records/heap_bytes.hpp>
#include <osprey/detail/state/page_buffer.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

/// A queue made of two stacks. Each older slice keeps the total from itself to the last older
/// slice, and the newer slices share one running total. So a window costs about three merges,
/// however many slices it has. An accumulator that grows with its records would need too much
/// memory for that, so its slices are merged again for each window.
template <class A>
class SliceQueue {
  using Accumulator = AccumulatorOf<A>;

 public:
  /// The windows before this index have given their panes. The task's watermark may not show that,
  /// because a rescale can bring a key from a task that was further ahead.
  std::int64_t firstOpen = std::numeric_limits<std::int64_t>::min();

  /// `last` is the index of the last window that contains the slice.
  void append(std::int64_t last, Accumulator&& accumulator) {
    if (slices_.empty() || last >= slices_.back().last) {
      return slices_.push_back({last, std::move(accumulator)});
    }
    clearTotals();
    slices_.insert(std::ranges::upper_bound(slices_, last, {}, &Entry::last),
                   {last, std::move(accumulator)});
  }

  /// Prefetches what the next `append` and `totalFor` will use.
  void prefetch() const {
    prefetchLine(slices_.data() + first_);
    prefetchLine(slices_.data() + slices_.size());
    if (!older_.empty()) prefetchLine(&older_.back());
  }

  [[nodiscard]] std::size_t heapBytes() const {
    return heapBytesOf(slices_) + heapBytesOf(older_) + heapBytesOf(newer_);
  }

  /// Calls `visit(last, accumulator)`, in order.
  template <class Visit>
  void forEachSlice(Visit visit) const {
    for (std::size_t i = first_; i < slices_.size(); ++i)
      visit(slices_[i].last, slices_[i].accumulator);
  }

  /// The accumulator of a slice whose last window is `last`, for a late record to be added to.
  Accumulator& reopen(A& aggregator, std::int64_t last) {
    clearTotals();
    auto slice = std::ranges::lower_bound(slices_, last, {}, &Entry::last);
    if (slice == slices_.end() || slice->last != last) {
      slice = slices_.insert(slice, {last, aggregator.create()});
    }
    return slice->accumulator;
  }

  /// Drops the slices before window `index`, and returns that window's total. Returns nothing if it
  /// has no slice here. Then no later window has one either.
  std::optional<Accumulator> totalFor(A& aggregator, std::int64_t index) {
    for (; first_ < slices_.size() && slices_[first_].last < index; ++first_) {
      if (older_.empty()) {
        newer_.reset();
      } else {
        older_.pop_back();
      }
    }
    if (first_ == slices_.size()) return std::nullopt;
    if (older_.empty() && !newer_) rebuildTotals(aggregator);
    for (; summed_ < slices_.size(); ++summed_) {
      if (!newer_) newer_.emplace(aggregator.create());
      mergeCopy(aggregator, *newer_, slices_[summed_].accumulator);
    }
    if (older_.empty()) return newer_;
    std::optional<Accumulator> total = older_.back();
    if (newer_) mergeCopy(aggregator, *total, *newer_);
    return total;
  }

 private:
  struct Entry {
    std::int64_t last;
    Accumulator accumulator;

    [[nodiscard]] std::size_t heapBytes() const
      requires MayOwnHeap<Accumulator>
    {
      return heapBytesOf(accumulator);
    }
  };

  void clearTotals() {
    slices_.erase(slices_.begin(), slices_.begin() + static_cast<std::ptrdiff_t>(first_));
    first_ = summed_ = 0;
    older_.clear();
    newer_.reset();
  }

  void rebuildTotals(A& aggregator) {
    clearTotals();
    if constexpr (std::is_trivially_destructible_v<Accumulator>) {
      for (const Entry& slice : slices_ | std::views::reverse) {
        Accumulator total = slice.accumulator;
        if (!older_.empty()) mergeCopy(aggregator, total, older_.back());
        older_.push_back(std::move(total));
      }
      summed_ = slices_.size();
    }
  }

  std::vector<Entry> slices_;
  std::size_t first_ = 0;           // the slices before this have left the window
  std::vector<Accumulator> older_;  // the total from `first_` on is at the back
  std::optional<Accumulator> newer_;
  std::size_t summed_ = 0;  // the slices before this are in one of the totals
};

}  // namespace osprey::detail
