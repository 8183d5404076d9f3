// What a pattern matches, worked out with no engine. How many records each step takes decides which
// records those are, so the model tries every list of counts from every start.
#pragma once

#include <osprey/osprey.hpp>

namespace pattern_model {

using enum osprey::detail::Contiguity;

struct Event {
  int key = 0;
  std::int64_t time = 0;
  unsigned kind = 0;
  int host = 0;
  int id = 0;
};

struct Step {
  osprey::detail::Contiguity how = FollowedBy;
  unsigned kinds = 0;  // a bit for each kind that fits
  int least = 1;
  int most = 1;  // 0 for no limit
  bool optional = false;
  bool consecutive = false;
  /// It fits only with another host than that of the first step's last record.
  bool otherHost = false;

  [[nodiscard]] bool negative() const { return how == NotNext || how == NotFollowedBy; }
  [[nodiscard]] bool has(const Event& event) const { return ((kinds >> event.kind) & 1U) != 0; }
};

struct Rules {
  std::vector<Step> steps;
  std::int64_t within = 0;
  osprey::Skip skip = osprey::Skip::None;
};

/// The ids that each step has taken.
using Ids = std::vector<std::vector<int>>;

class Model {
 public:
  /// `events` are those of one key, in order.
  Model(Rules rules, std::vector<Event> events)
      : rules_{std::move(rules)}, events_{std::move(events)} {}

  [[nodiscard]] std::vector<Ids> matches() const {
    std::vector<Ids> all;
    for (std::size_t start = 0; start < events_.size();) {
      std::vector<Rows> found;
      search(start++, {}, found);
      std::ranges::stable_sort(found, {}, [](const Rows& rows) {
        return std::pair{flat(rows).back(), -std::ssize(flat(rows))};
      });
      if (rules_.skip != osprey::Skip::None && found.size() > 1) found.resize(1);
      for (const Rows& rows : found) {
        Ids& ids = all.emplace_back(rows.size());
        for (std::size_t step = 0; step < rows.size(); ++step) {
          for (const std::size_t row : rows[step]) ids[step].push_back(events_[row].id);
        }
        if (rules_.skip == osprey::Skip::PastLast) start = flat(rows).back() + 1;
      }
    }
    return all;
  }

 private:
  using Rows = std::vector<std::vector<std::size_t>>;

  static std::vector<std::size_t> flat(const Rows& rows) {
    std::vector<std::size_t> all;
    for (const auto& own : rows) all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  [[nodiscard]] bool fits(const Step& step, std::size_t row, const Rows& rows) const {
    return step.has(events_[row]) &&
           (!step.otherHost || events_[row].host != events_[rows.front().back()].host);
  }

  /// Whether the negative steps at the end of `rows` hold, if the row `taken` comes after them.
  [[nodiscard]] bool negativesHold(const Rows& rows, std::size_t taken, std::size_t end) const {
    const std::size_t first = flat(rows).back() + 1;
    for (std::size_t index = rows.size() - 1; rules_.steps[index].negative(); --index) {
      const Step& step = rules_.steps[index];
      const std::size_t stop = step.how == NotNext ? std::min(first + 1, end) : taken;
      for (std::size_t row = first; row < stop; ++row) {
        if (fits(step, row, rows)) return false;
      }
    }
    return true;
  }

  void search(std::size_t start, Rows rows, std::vector<Rows>& found) const {
    std::size_t end = start;
    while (end < events_.size() && events_[end].time < events_[start].time + rules_.within) ++end;
    if (rows.size() == rules_.steps.size()) {
      if (negativesHold(rows, end, end)) found.push_back(rows);
      return;
    }
    const Step& step = rules_.steps[rows.size()];
    const Rows before = rows;
    rows.emplace_back();
    if (step.negative() || step.optional) search(start, rows, found);
    bool strict = before.empty() || step.how == Next;
    for (std::size_t row = before.empty() ? start : flat(rows).back() + 1;
         row < end && !step.negative(); ++row) {
      if (!fits(step, row, rows)) {
        if (strict) return;
        continue;
      }
      if (rows.back().empty() && !before.empty() && !negativesHold(before, row, end)) return;
      rows.back().push_back(row);
      if (std::ssize(rows.back()) >= step.least) search(start, rows, found);
      if (std::ssize(rows.back()) == step.most) return;
      strict = step.consecutive;
    }
  }

  Rules rules_;
  std::vector<Event> events_;
};

}  // namespace pattern_model
