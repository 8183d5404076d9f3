// Random windows, triggers, modes and disorder, against a model that keeps every record.
#include <random>

#include "script.hpp"

namespace random_windows_test {

using namespace test;
using enum osprey::Accumulation;

constexpr Ms never = 1'000'000;
constexpr int keys = 3;

/// One key.
class Model {
 public:
  explicit Model(const Rules& rules) : rules_{rules} {}

  void take(const Step& step) {
    if (step.kind == Step::Kind::Record) add(step);
    if (step.kind == Step::Kind::Watermark) advance(step.time);
    if (step.kind != Step::Kind::Clock) return;
    clock_ = step.time;
    for (Window& window : windows_) {
      if (window.due <= clock_) fire(window, watermark_ < window.end ? 'e' : 'l');
    }
  }

  Outcome outcome;

 private:
  struct Window {
    Ms start;
    Ms end;
    std::int64_t total = 0;
    std::int64_t fresh = 0;
    std::int64_t freshCount = 0;
    Ms due = never;
    std::vector<Sum> standing{};
  };

  void add(const Step& step) {
    bool taken = rules_.gap > 0 && addTo({step.time, step.time + rules_.gap}, step.value);
    for (Ms start = step.time; start > step.time - rules_.size; --start) {
      if ((start - rules_.offset) % rules_.slide == 0)
        taken |= addTo({start, start + rules_.size}, step.value);
    }
    if (!taken) outcome.dropped.push_back(step.time);
  }

  bool addTo(const Window& fresh, std::int64_t value) {
    const auto joins = [&](const Window& old) {
      return rules_.gap > 0 ? old.start < fresh.end && fresh.start < old.end
                            : old.start == fresh.start;
    };
    Window window{fresh.start, fresh.end, value, value, 1};
    for (const Window& old : windows_) {
      if (!joins(old)) continue;
      window = {std::min(window.start, old.start),
                std::max(window.end, old.end),
                window.total + old.total,
                window.fresh + old.fresh,
                window.freshCount + old.freshCount,
                std::min(window.due, old.due),
                window.standing};
      std::ranges::copy(old.standing, std::back_inserter(window.standing));
    }
    if (watermark_ >= window.end + rules_.lateness) return false;
    const bool early = watermark_ < window.end;
    const Pace pace = early ? rules_.early : rules_.late;
    if (pace.delay > 0) window.due = std::min(window.due, clock_ + pace.delay);
    if (pace.count > 0 && window.freshCount >= pace.count) fire(window, early ? 'e' : 'l');
    std::erase_if(windows_, joins);
    windows_.push_back(window);
    return true;
  }

  void advance(Ms watermark) {
    const auto expired = [&](const Window& window) {
      return watermark >= window.end + rules_.lateness;
    };
    for (Window& window : windows_) {
      if (watermark_ < window.end && window.end <= watermark) fire(window, 'o');
      if (expired(window) && window.freshCount > 0) fire(window, 'l');
    }
    std::erase_if(windows_, expired);
    watermark_ = watermark;
  }

  void fire(Window& window, char timing) {
    if (rules_.mode == Retracting)
      std::ranges::copy(window.standing, std::back_inserter(outcome.panes));
    if (rules_.mode != Discarding || window.freshCount > 0) {
      outcome.panes.push_back({timing, window.start, window.end,
                               rules_.mode == Discarding ? window.fresh : window.total});
    }
    window = {window.start,
              window.end,
              window.total,
              0,
              0,
              never,
              {{'r', window.start, window.end, window.total}}};
  }

  Rules rules_;
  Ms watermark_ = -never;
  Ms clock_ = 0;
  std::vector<Window> windows_;
};

struct RandomCase {
  explicit RandomCase(unsigned seed) : random{seed} {
    const Ms shape = below(4);
    if (shape == 0) rules.gap = 1 + below(12);
    if (shape > 0) rules.size = 1 + below(30);
    if (shape > 0) rules.slide = shape == 1 ? rules.size : 1 + below(12);
    rules.offset = below(20) - 10;
    rules.lateness = below(2) * below(25);
    rules.mode = static_cast<osprey::Accumulation>(below(3));
    if (below(3) == 0) rules.early = pace();
    rules.late = pace();
    config.set("osprey.parallelism", 1 + below(3))
        .set("osprey.batch.size", below(2) == 0 ? 1024 : 1 + below(4))
        .set("osprey.chaining", below(2) == 0)
        .set("osprey.state.memory", seed % 5 == 0 ? "1KB" : "auto");

    const Ms disorder = 1 + below(40);
    Ms time = -60;
    Ms watermark = -never;
    Ms clock = 0;
    for (int i = 0; i < 120; ++i) {
      time += below(20) == 0 ? below(60) : below(3);
      steps.push_back(
          {Step::Kind::Record, time - below(disorder), static_cast<int>(below(keys)), below(1000)});
      if (below(3) == 0)
        steps.push_back({Step::Kind::Watermark, watermark = std::max(watermark, time - below(15))});
      if (below(8) == 0) steps.push_back({Step::Kind::Clock, clock += below(10)});
    }
  }

  Ms below(Ms limit) { return static_cast<Ms>(random() % limit); }
  Pace pace() { return below(2) == 0 ? Pace{.count = 1 + below(3)} : Pace{.delay = 1 + below(9)}; }

  /// With no watermark, if `batch` is set.
  [[nodiscard]] Outcome modelled(int key, bool batch = false) const {
    Model model{batch ? Rules{rules.size, rules.slide, rules.offset, rules.gap} : rules};
    for (const Step& step : steps) {
      if (step.kind == Step::Kind::Record ? step.key == key : !batch) model.take(step);
    }
    model.take({Step::Kind::Watermark, 2 * never});
    return model.outcome;
  }

  std::mt19937 random;
  Rules rules;
  osprey::Config config;
  std::vector<Step> steps;
};

TEST_CASE("slices, combiners and the general path all agree with the model") {
  for (unsigned seed = 1; seed <= 400; seed += test::stride()) {
    const RandomCase sample{seed};
    for (const Way way : {Way::BuiltIn, Way::Grouped, Way::OwnParts}) {
      INFO("seed ", seed, ", way ", static_cast<int>(way));
      auto outcomes = play(sample.rules, sample.steps, sample.config, way);
      for (int key = 0; key < keys; ++key) {
        const Outcome expected = sample.modelled(key);
        REQUIRE(byWindow(outcomes[key].panes) == byWindow(expected.panes));
        REQUIRE(outcomes[key].dropped == expected.dropped);
      }
    }
  }
}

/// The panes that no later one retracts, as if each had come on time.
std::vector<Sum> standing(const std::vector<Sum>& panes) {
  std::multiset<Sum> left;
  for (const Sum& pane : panes) {
    const Sum plain{'o', pane.start, pane.end, pane.value};
    if (pane.timing != 'r') {
      left.insert(plain);
    } else {
      REQUIRE(left.erase(plain) == 1);
    }
  }
  return {left.begin(), left.end()};
}

TEST_CASE("panes less their retractions are the batch answer over the records not dropped") {
  for (unsigned seed = 1; seed <= 200; seed += test::stride()) {
    CAPTURE(seed);
    RandomCase sample{seed};
    sample.rules.mode = Retracting;
    // Only in a tumbling window is a record either counted wherever it belongs, or dropped.
    if (sample.rules.gap > 0 || sample.rules.size != sample.rules.slide)
      sample.rules.lateness = never;
    for (const auto& [key, outcome] : play(sample.rules, sample.steps, sample.config)) {
      // Of the records with one key and time, it is the last that come too late.
      for (const Ms time : outcome.dropped) {
        const auto last = std::ranges::find_if(
            sample.steps.rbegin(), sample.steps.rend(), [&, own = key](const Step& step) {
              return step.kind == Step::Kind::Record && step.key == own && step.time == time;
            });
        sample.steps.erase(std::prev(last.base()));
      }
      REQUIRE(standing(outcome.panes) == sorted(sample.modelled(key, true).panes));
    }
  }
}

}  // namespace random_windows_test
