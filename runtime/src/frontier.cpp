#include <algorithm>
#include <optional>
#include <osprey/runtime/frontier.hpp>

namespace osprey::detail {

void Frontier::open(Id input) { inputs_.try_emplace(input); }

void Frontier::end(Id input) {
  const auto found = inputs_.find(input);
  if (found == inputs_.end()) return;
  greatestEnded_ = std::max(greatestEnded_, found->second.watermark);
  inputs_.erase(found);
  update();
}

void Frontier::advance(Id input, Timestamp watermark) {
  const auto found = inputs_.find(input);
  if (found == inputs_.end() || watermark <= found->second.watermark) return;
  found->second.watermark = watermark;
  update();
}

void Frontier::setIdle(Id input, bool idle) {
  const auto found = inputs_.find(input);
  if (found == inputs_.end() || found->second.idle == idle) return;
  found->second.idle = idle;
  update();
}

Timestamp Frontier::ceilingFor(Id input) const {
  Timestamp ceiling = Timestamp::max();
  for (const auto& [id, other] : inputs_) {
    if (id != input && counts(other)) ceiling = std::min(ceiling, other.watermark);
    if (ceiling == watermark_) break;
  }
  return ceiling;
}

bool Frontier::idle() const {
  return std::ranges::all_of(inputs_, [](const auto& entry) { return entry.second.idle; });
}

bool Frontier::counts(const Input& input) const {
  return !input.idle && input.watermark >= watermark_;
}

void Frontier::update() {
  std::optional<Timestamp> least;
  Timestamp most = std::max(watermark_, greatestEnded_);
  for (const auto& [id, input] : inputs_) {
    if (counts(input) && (!least || input.watermark < least)) {
      least = input.watermark;
      slowest_ = id;
    }
    if (least == watermark_) return;
    most = std::max(most, input.watermark);
  }
  // When all are idle, the result must not depend on which went quiet or ended last.
  watermark_ = least.value_or(idle() ? most : watermark_);
}

}  // namespace osprey::detail
