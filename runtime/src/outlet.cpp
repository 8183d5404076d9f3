#include <algorithm>
#include <osprey/runtime/outlet.hpp>

namespace osprey::detail {
namespace {

/// A buffer starts small and doubles, since a wide shuffle has many outlets that get few records.
constexpr std::size_t firstCapacity = 16;

}  // namespace

Outlet::Outlet(const RecordType& type, BatchLimits limits, Carriage carriage, Pulse& pulse,
               Receiver& receiver)
    : pulse_{&pulse}, batch_{type}, limits_{limits}, receiver_{&receiver}, carriage_{carriage} {
  limits_.records = std::clamp<std::size_t>(limits.bytes / type.size, 1, limits.records);
  restart();
}

// The batch destroys only the records that it has been told of.
Outlet::~Outlet() { batch_.size_ = (next_ - batch_.data_) / batch_.type().size; }

void Outlet::enterSplit(SplitId split) {
  if (split == split_ || !carriage_.splits) return;
  flush();
  split_ = split;
}

void Outlet::announce(const Control& message) {
  using enum Control::Kind;
  if ((message.kind == SplitOpened || message.kind == SplitEnded) && !carriage_.splits) return;
  flush();
  receiver_->receive(message);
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
void Outlet::settleRows() {
  const std::size_t first = batch_.size_;
  batch_.size_ = (next_ - batch_.data_) / batch_.type().size;
  batch_.heapBytes_ = heapBytes_;
  settled_ = next_;
  if (!carriage_.times) return;
  batch_.times.resize(batch_.size_, time_);
  if ((time_ < watermark_ || carriage_.everyWatermark) && watermark_ > marked_) {
    batch_.marks.push_back({first, watermark_});
    marked_ = watermark_;
  }
}

void Outlet::restart() {
  sending_ = false;
  batch_.clear();
  heapBytes_ = 0;
  settled_ = next_ =
      batch_.data_;  // keeps the destructor right if there is no memory for the next line
  batch_.reserve(std::min(firstCapacity, limits_.records));
  aim();
}

void Outlet::aim() {
  settled_ = next_ = batch_.at(batch_.size_);
  end_ = batch_.at(std::min(batch_.capacity_, limits_.records));
  heapLimit_ = limits_.bytes - (batch_.size_ * batch_.type().size);
}

}  // namespace osprey::detail
