#include "tasks/script_order.hpp"

#include <algorithm>
#include <ranges>

namespace osprey::detail {

void ScriptOrder::moveTo(std::size_t sender, std::uint64_t step) {
  senders_.at(sender).step = step;
  update();
}

void ScriptOrder::end(std::size_t sender) {
  senders_.erase(sender);
  update();
}

void ScriptOrder::update() {
  const auto stepOf = [](const auto& entry) { return entry.second.step; };
  if (!senders_.empty()) step_ = std::ranges::min(senders_ | std::views::transform(stepOf));
}

bool ScriptOrder::isAhead(std::size_t sender) const {
  const auto found = senders_.find(sender);
  return found != senders_.end() && found->second.step > step_;
}

void ScriptOrder::hold(Message message) {
  senders_.at(message.sender).held.push_back(std::move(message));
}

std::optional<ScriptOrder::Message> ScriptOrder::take(bool evenIfAhead) {
  Sender* first = nullptr;
  for (auto& [index, sender] : senders_) {
    if (!sender.held.empty() && (first == nullptr || sender.step < first->step)) first = &sender;
  }
  if (first == nullptr || (first->step > step_ && !evenIfAhead)) return std::nullopt;
  Message message = std::move(first->held.front());
  first->held.pop_front();
  return message;
}

}  // namespace osprey::detail
