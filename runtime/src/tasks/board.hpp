// The numbers of a job's tasks that others read as they change, in memory that its processes share.
#pragma once

#include <osprey/runtime/descriptor.hpp>
#include <osprey/runtime/stage.hpp>

#include "tasks/messages.hpp"

namespace osprey::detail {

class Board {
 public:
  /// Given the `descriptor` of another process's board for the same topology, it is that board.
  explicit Board(const Topology& topology, Descriptor memory = Descriptor{});
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board();

  [[nodiscard]] int descriptor() const { return memory_.get(); }

  [[nodiscard]] Counters& counters(std::size_t component, std::size_t task) const {
    return slots_[firsts_[component] + task].counters;
  }
  /// What a spout's task shows to the others' aligners.
  [[nodiscard]] std::atomic<Timestamp>& watermark(std::size_t component, std::size_t task) const {
    return slots_[firsts_[component] + task].watermark;
  }

  [[nodiscard]] Counts read(std::size_t component, std::size_t task) const;
  /// Puts it back to the counts of a whole checkpoint, or with none to zero. No task may be
  /// running.
  void reset(std::span<const Saved> counts) const;

 private:
  struct Slot {
    Counters counters;
    alignas(cacheLine) std::atomic<Timestamp> watermark;
  };

  Descriptor memory_;
  std::vector<std::size_t> firsts_;  // the slot of each component's first task
  std::span<Slot> slots_;
};

}  // namespace osprey::detail
