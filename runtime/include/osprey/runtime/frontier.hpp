// The watermark of several inputs together: the least among those that count.
#pragma once

#include <cstdint>
#include <map>
#include <osprey/runtime/time.hpp>

namespace osprey::detail {

/// An input counts unless it is idle, or is still behind after having been idle. The watermark
/// never falls. Calls about an input that is not open do nothing.
class Frontier {
 public:
  using Id = std::uint64_t;

  void open(Id input);
  void end(Id input);
  void advance(Id input, Timestamp watermark);
  void setIdle(Id input, bool idle);

  [[nodiscard]] Timestamp watermark() const { return watermark_; }
  /// The input that the watermark last stopped at.
  [[nodiscard]] Id slowest() const { return slowest_; }
  /// How far the watermark can follow `input` while the others stay where they are.
  [[nodiscard]] Timestamp ceilingFor(Id input) const;
  [[nodiscard]] bool empty() const { return inputs_.empty(); }
  /// Whether every input is idle, which is so if there are none.
  [[nodiscard]] bool idle() const;

 private:
  struct Input {
    Timestamp watermark = Timestamp::min();
    bool idle = false;
  };

  [[nodiscard]] bool counts(const Input& input) const;
  void update();

  std::map<Id, Input> inputs_;
  Id slowest_ = 0;
  Timestamp greatestEnded_ = Timestamp::min();
  Timestamp watermark_ = Timestamp::min();
};

}  // namespace osprey::detail
