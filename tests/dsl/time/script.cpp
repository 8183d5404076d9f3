#include "script.hpp"

namespace test {
namespace {

using osprey::Timestamp;
using osprey::TimeWindow;
using osprey::TriggerContext;
using Summed = osprey::StreamProducer<osprey::Pane<int, std::int64_t>>;

/// The same windows as the built-in ones, which the engine cannot know.
template <bool Merges>
struct OwnWindow {
  static constexpr bool merging = Merges;
  Rules rules;

  [[nodiscard]] std::vector<TimeWindow> assign(Timestamp time) const {
    if (Merges) return {{time, time + (1ms * rules.gap)}};
    std::vector<TimeWindow> windows;
    for (Ms start = msOf(time) - rules.size + 1; start <= msOf(time); ++start) {
      if ((start - rules.offset) % rules.slide == 0)
        windows.push_back({at(start), at(start + rules.size)});
    }
    return windows;
  }
};

struct OwnTrigger {
  struct State {};
  Rules rules;

  bool onRecord(const Step& /*record*/, State& /*state*/, TriggerContext& context) const {
    const Pace pace = context.watermark() < context.window().end ? rules.early : rules.late;
    if (pace.delay > 0) context.setProcessingTimer(1ms * pace.delay);
    return pace.count > 0 && std::cmp_greater_equal(context.pending(), pace.count);
  }
  static bool onTimer(Timestamp /*time*/, State& /*state*/, TriggerContext& /*context*/) {
    return true;
  }
};

osprey::WatermarkTrigger triggerOf(const Rules& rules) {
  const auto cadence = [](Pace pace) {
    return pace.count > 0 ? osprey::everyCount(pace.count) : osprey::every(1ms * pace.delay);
  };
  const osprey::WatermarkTrigger trigger = osprey::atWatermark().late(cadence(rules.late));
  return rules.early.count + rules.early.delay > 0 ? trigger.early(cadence(rules.early)) : trigger;
}

osprey::TestStream<Step> streamOf(const std::vector<Step>& steps) {
  osprey::TestStream<Step> stream;
  Ms clock = 0;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::Record) stream.add(step, at(step.time));
    if (step.kind == Step::Kind::Watermark) stream.advanceWatermark(at(step.time));
    if (step.kind == Step::Kind::Clock)
      stream.advanceProcessingTime(1ms * (step.time - std::exchange(clock, step.time)));
  }
  return stream;
}

std::pair<Summed, osprey::StreamProducer<Step>> build(
    const osprey::KeyedStreamProducer<int, Step>& keyed, const Rules& rules, Way way) {
  const auto windowed = [&](auto window, auto trigger) {
    return keyed.window(window)
        .trigger(trigger)
        .allowedLateness(1ms * rules.lateness)
        .accumulation(rules.mode);
  };
  const auto summed = [&](auto window, auto trigger) {
    const auto stream = windowed(window, trigger);
    const auto dropped = stream.dropped();
    return std::pair{stream.aggregate(osprey::sum(&Step::value)), dropped};
  };
  const auto sliding = osprey::sliding(1ms * rules.size, 1ms * rules.slide, 1ms * rules.offset);
  if (way == Way::OwnParts) {
    return rules.gap > 0 ? summed(OwnWindow<true>{rules}, OwnTrigger{rules})
                         : summed(OwnWindow<false>{rules}, OwnTrigger{rules});
  }
  if (rules.gap > 0) return summed(osprey::sessions(1ms * rules.gap), triggerOf(rules));
  if (way == Way::Grouped) {
    const auto stream = windowed(sliding, triggerOf(rules));
    const Summed sums = stream.group().map([](const auto& pane) {
      std::int64_t sum = 0;
      for (const Step& step : pane.value) sum += step.value;
      return osprey::Pane<int, std::int64_t>{pane.key, pane.window, sum, pane.timing,
                                             pane.retraction};
    });
    return {sums, stream.dropped()};
  }
  if (rules.slide != rules.size) return summed(sliding, triggerOf(rules));
  return summed(osprey::tumbling(1ms * rules.size, 1ms * rules.offset), triggerOf(rules));
}

}  // namespace

std::map<int, Outcome> play(const Rules& rules, const std::vector<Step>& steps,
                            const osprey::Config& config, Way way) {
  osprey::Environment env{config};
  const auto [sums, late] = build(env.from(streamOf(steps)).groupByKey(&Step::key), rules, way);
  const auto panes = sums.collect();
  const auto dropped = late.collect();
  env.execute();

  std::map<int, Outcome> outcomes;
  for (const auto& pane : panes.get()) {
    const char timing =
        pane.retraction ? 'r' : std::string_view{"eol"}[static_cast<std::size_t>(pane.timing)];
    outcomes[pane.key].panes.push_back(
        {timing, msOf(pane.window.start), msOf(pane.window.end), pane.value});
  }
  for (const Step& step : dropped.get()) outcomes[step.key].dropped.push_back(step.time);
  return outcomes;
}

}  // namespace test
