#include <algorithm>
#include <optional>
#include <osprey/runtime/frontier.hpp>

namespace osprey::detail {

std::vector<Frontier::Input>::iterator Frontier::placeOf(Id input) {
  return std::ranges::lower_bound(inputs_, input, {}, &Input::id);
}

Frontier::Input* Frontier::find(Id input) {
  const auto place = placeOf(input);
  return place != inputs_.end() && place->id == input ? &*place : nullptr;
}

void Frontier::open(Id input) {
  if (find(input) == nullptr) inputs_.insert(placeOf(input), {input});
}

void Frontier::end(Id input) {
  const Input* const found = find(input);
  if (found == nullptr) return;
  greatestEnded_ = std::max(greatestEnded_, found->watermark);
  inputs_.erase(placeOf(input));
  update();
}

void Frontier::advance(Id input, Timestamp watermark) {
  Input* const found = find(input);
  if (found == nullptr || watermark <= found->watermark) return;
  found->watermark = watermark;
  update();
}

void Frontier::setIdle(Id input, bool idle) {
  Input* const found = find(input);
  if (found == nullptr || found->idle == idle) return;
  found->idle = idle;
  update();
}

Timestamp Frontier::ceilingFor(Id input) const {
  Timestamp ceiling = Timestamp::max();
  for (const Input& other : inputs_) {
    if (other.id != input && counts(other)) ceiling = std::min(ceiling, other.watermark);
    if (ceiling == watermark_) break;
  }
  return ceiling;
}

bool Frontier::idle() const { return std::ranges::all_of(inputs_, &Input::idle); }

bool Frontier::counts(const Input& input) const {
  return !input.idle && input.watermark >= watermark_;
}

void Frontier::update() {
  std::optional<Timestamp> least;
  Timestamp most = std::max(watermark_, greatestEnded_);
  for (const Input& input : inputs_) {
    if (counts(input)) least = std::min(least.value_or(input.watermark), input.watermark);
    if (least == watermark_) return;
    most = std::max(most, input.watermark);
  }
  // When all are idle, the result must not depend on which went quiet or ended last.
  watermark_ = least.value_or(idle() ? most : watermark_);
}

}  // namespace osprey::detail
