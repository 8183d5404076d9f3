#include "tasks/board.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace osprey::detail {

static_assert(std::atomic<Timestamp>::is_always_lock_free,
              "a lock would not reach other processes");

Board::Board(const Topology& topology, Descriptor memory) : memory_{std::move(memory)} {
  std::size_t count = 0;
  for (const Component& component : topology.components) {
    firsts_.push_back(std::exchange(count, count + component.parallelism));
  }
  const std::size_t bytes = std::max<std::size_t>(count, 1) * sizeof(Slot);
  const bool own = !memory_;
  if (own) memory_ = Descriptor{memfd_create("osprey-board", MFD_CLOEXEC)};
  void* start = memory_ && ftruncate(memory_.get(), static_cast<off_t>(bytes)) == 0
                    ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) throw Error{"cannot make the job's counters: " + lastError().message()};
  slots_ = {static_cast<Slot*>(start), count};
  if (own) reset({});
}

Board::~Board() { munmap(slots_.data(), slots_.size_bytes()); }

Counts Board::read(std::size_t component, std::size_t task) const {
  const Counters& live = counters(component, task);
  return {live.in, live.out, live.dropped, live.unread};
}

void Board::reset(std::span<const Saved> counts) const {
  const auto set = [](Counters& live, const Counts& to) {
    live.in = to.in;
    live.out = to.out;
    live.dropped = to.dropped;
    live.unread = to.unread;
  };
  for (Slot& slot : slots_) {
    if (counts.empty()) set(slot.counters, {});
    slot.watermark = Timestamp::min();
  }
  for (const Saved& each : counts) set(counters(each.component, each.task), each.counts);
}

}  // namespace osprey::detail
