#include <algorithm>
#include <osprey/runtime/outlet.hpp>

namespace osprey::detail {
namespace {

/// A buffer starts small and doubles, since a wide shuffle has many outlets that get few records.
constexpr std::size_t firstCapacity = 16;

}  // namespace

Outlet::Outlet(const RecordType& type, BatchLimits limits, Pulse& pulse, Receiver& receiver)
    : pulse_{&pulse}, batch_{type}, limits_{limits}, receiver_{&receiver} {
  limits_.records = std::clamp<std::size_t>(limits.bytes / type.size, 1, limits.records);
  restart();
}

// The batch destroys only the records that it has been told of.
Outlet::~Outlet() { batch_.size_ = (next_ - batch_.data_) / batch_.type().size; }

void Outlet::stamp(Timestamp time) {
  settle();
  timed_ = true;
  time_ = time;
}

void Outlet::advance(Timestamp watermark) {
  if (watermark <= watermark_) return;
  settle();
  watermark_ = watermark;
}

void Outlet::enterSplit(SplitId split) {
  if (split == split_) return;
  flush();
  split_ = split;
}

void Outlet::flush() {
  if (sending_) return;
  settle();
  if (watermark_ > marked_) {
    batch_.marks.push_back({batch_.size_, watermark_});
    marked_ = watermark_;
  }
  if (batch_.empty()) return;
  batch_.split = split_;
  sending_ = true;
  try {
    receiver_->receive(batch_);
  } catch (...) {
    restart();  // the user's code may catch this and push again
    throw;
  }
  restart();
}

void Outlet::spill() {
  settle();
  if (batch_.size_ == limits_.records || batch_.bytes() >= limits_.bytes) {
    flush();
  } else {
    if (next_ == end_) batch_.reserve(std::min(2 * batch_.size_, limits_.records));
    aim();
  }
  pulse_->check();
}

// Brings the batch up to date with the records committed since the last call. They all share one
// time and one watermark, which is why `commit` need not think of either.
void Outlet::settle() {
  const std::size_t first = batch_.size_;
  batch_.size_ = (next_ - batch_.data_) / batch_.type().size;
  batch_.heapBytes_ = heapBytes_;
  if (!timed_ || batch_.size_ == first) return;
  batch_.times.resize(batch_.size_, time_);
  if (time_ < watermark_ && watermark_ > marked_) {
    batch_.marks.push_back({first, watermark_});
    marked_ = watermark_;
  }
}

void Outlet::restart() {
  sending_ = false;
  batch_.clear();
  heapBytes_ = 0;
  next_ = batch_.data_;  // keeps the destructor right if there is no memory for the next line
  batch_.reserve(std::min(firstCapacity, limits_.records));
  aim();
}

void Outlet::aim() {
  next_ = batch_.at(batch_.size_);
  end_ = batch_.at(std::min(batch_.capacity_, limits_.records));
  heapLimit_ = limits_.bytes - (batch_.size_ * batch_.type().size);
}

std::size_t Timeline::stamp(const Batch& batch, std::size_t row, std::size_t passed,
                            std::span<Outlet* const> outlets) {
  while (passed < batch.marks.size() && batch.marks[passed].row <= row) ++passed;
  for (Outlet* outlet : outlets) {
    if (passed > 0) outlet->advance(batch.marks[passed - 1].watermark);
    outlet->stamp(batch.times[row]);
  }
  return passed;
}

}  // namespace osprey::detail
