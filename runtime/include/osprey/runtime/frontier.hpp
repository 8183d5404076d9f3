// The watermark of several inputs together: the least among those that count.
#pragma once

#include <cstdint>
#include <osprey/runtime/time.hpp>
#include <vector>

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
  /// How far the watermark can follow `input` while the others stay where they are.
  [[nodiscard]] Timestamp ceilingFor(Id input) const;
  [[nodiscard]] bool empty() const { return inputs_.empty(); }
  /// Whether every input is idle, which is so if there are none.
  [[nodiscard]] bool idle() const;

 private:
  struct Input {
    Id id;
    Timestamp watermark = Timestamp::min();
    bool idle = false;
  };

  /// Where it is, or would be.
  std::vector<Input>::iterator placeOf(Id input);
  /// Null if it is not open.
  Input* find(Id input);
  [[nodiscard]] bool counts(const Input& input) const;
  void update();

  std::vector<Input> inputs_;  // by id, and side by side since each batch goes through them
  Timestamp greatestEnded_ = Timestamp::min();
  Timestamp watermark_ = Timestamp::min();
};

}  // namespace osprey::detail
