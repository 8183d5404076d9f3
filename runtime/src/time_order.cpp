#include "time_order.hpp"

namespace osprey::detail {

void TimeOrder::process(Batch& batch, std::size_t input) {
  const auto owned = std::make_shared<Batch>(batch.type());
  owned->swap(batch);
  if (!run_) run_ = std::make_unique<Batch>(owned->type());
  auto mark = owned->marks.begin();
  for (std::size_t row = 0; row <= owned->size(); ++row) {
    for (; mark != owned->marks.end() && mark->row == row; ++mark) advance(mark->watermark);
    if (row == owned->size()) break;
    if (owned->times.empty() || owned->times[row] < watermark_) {
      give(*owned, row, input);
    } else {
      held_.push({owned->times[row], input, arrivals_++, owned, row});
    }
  }
  deliver();
}

void TimeOrder::finish() {
  if (!run_) return;
  advance(Timestamp::max());
  deliver();
}

void TimeOrder::advance(Timestamp watermark) {
  if (watermark <= watermark_) return;
  // A record at the watermark's own time may still be joined by others.
  for (; !held_.empty() && (held_.top().time < watermark || watermark == Timestamp::max());
       held_.pop()) {
    const Held& next = held_.top();
    run_->marks.push_back({run_->size(), next.time});
    give(*next.batch, next.row, next.input);
  }
  watermark_ = watermark;
  run_->marks.push_back({run_->size(), watermark});
}

void TimeOrder::give(Batch& from, std::size_t row, std::size_t input) {
  constexpr std::size_t longestRun = 1024;
  const std::size_t rows = run_->size();
  const bool sameKind = input == runInput_ && &from.type() == &run_->type() &&
                        (rows == 0 || run_->times.empty() == from.times.empty());
  if (!sameKind || rows == longestRun) deliver();
  if (!sameKind) run_ = std::make_unique<Batch>(from.type());
  runInput_ = input;
  run_->appendRow(from, row);
}

void TimeOrder::deliver() {
  if (!run_->empty()) target_->process(*run_, runInput_);
  run_->clear();
}

}  // namespace osprey::detail
