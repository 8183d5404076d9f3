// Holds an operator's records back, and gives them to it by time as the watermark passes them.
#pragma once

#include <osprey/runtime/operator.hpp>
#include <queue>

namespace osprey::detail {

/// Among records of one time, those of the first input come first, each in order of arrival. A
/// record that is behind the watermark, or has no time, is given at once. The operator sees the
/// watermark reach each record's time just before that record, so its timers fall into place too.
class TimeOrder {
 public:
  explicit TimeOrder(Operator& target) : target_{&target} {}

  void process(Batch& batch, std::size_t input);
  void finish();

 private:
  struct Held {
    Timestamp time;
    std::size_t input;
    std::uint64_t arrival;
    std::shared_ptr<Batch> batch;
    std::size_t row;

    bool operator>(const Held& other) const {
      return std::tie(time, input, arrival) > std::tie(other.time, other.input, other.arrival);
    }
  };

  void advance(Timestamp watermark);
  void give(Batch& from, std::size_t row, std::size_t input);
  void deliver();

  Operator* target_;
  std::priority_queue<Held, std::vector<Held>, std::greater<>> held_;
  std::uint64_t arrivals_ = 0;
  Timestamp watermark_ = Timestamp::min();
  std::unique_ptr<Batch> run_;  // records of one input that are about to be given
  std::size_t runInput_ = 0;
};

}  // namespace osprey::detail
