// Keeps each key's open attempts with their records, and gives the matcher the records and the
// deadlines in time order.
#pragma once

#include <osprey/detail/core/late_records.hpp>
#include <osprey/detail/dsl/patterns/matcher.hpp>
#include <osprey/detail/dsl/state/keyed_state.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/dsl/pattern.hpp>

namespace osprey::detail {

/// The outputs of a `MatchOperator`. It has the last only if the program reads that.
enum MatchOutput : std::uint8_t { MatchesOutput, LateOutput, TimedOutOutput };

template <class K, class T>
struct MatchArguments {
  PatternDefinition<T> pattern;
  /// Returns the text of a record's key, for an error.
  std::function<std::string(const K&, const T&)> describeKey;
};

/// Its input must be `inTimeOrder`.
template <class K, class T>
class MatchOperator final : public Operator, private Matcher::Host, private Matched<T>::Loader {
 public:
  MatchOperator(const Wiring& wiring, MatchArguments<K, T>&& arguments)
      : wiring_{wiring},
        pattern_{std::move(arguments.pattern)},
        describeKey_{std::move(arguments.describeKey)},
        inputs_{wiring},
        keys_{wiring.stateStore, {this}} {
    matchedSoFar_.steps_ = emptySteps();
  }

  void process(Batch& batch, std::size_t input) override {
    inputs_.read(
        batch, input, keys_, [this](Timestamp watermark) { advance(watermark); },
        [this](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          time < watermark_ ? drop(record, time) : addRecord(key, record, time);
        });
  }

  void finish() override { advance(Timestamp::max()); }

  static void declare(const MatchArguments<K, T>& arguments, const Inputs& /*inputs*/,
                      StateSpec& spec) {
    table.declare(spec);
    spec.settings = arguments.pattern.spec.describe();
  }

  void restore(const TaskState& state) override { watermark_ = state.watermark; }

 private:
  using TimedRecords = std::vector<std::pair<Timestamp, T>>;
  using SavedAttempts = std::vector<MatchAttempt>;
  using Steps = std::vector<typename Matched<T>::value_type>;

  static constexpr KeyedTable<K, std::uint64_t, TimedRecords, SavedAttempts> table{"attempts"};

  struct KeyAttempts {
    /// The number of the first of `records`, which are those that a step has taken.
    std::uint64_t firstRecord = 0;
    TimedRecords records;
    /// It is empty only during a call.
    MatchAttempts attempts;
    TimerHandle timerHandle;

    [[nodiscard]] const std::pair<Timestamp, T>& at(std::uint64_t record) const {
      return records[record - firstRecord];
    }
    [[nodiscard]] std::size_t heapBytes() const {
      return heapBytesOf(records) + heapBytesOf(attempts.list);
    }
  };
  using Entry = KeyTable<K, KeyAttempts>::Entry;

  struct Layout {
    static constexpr RowFormat format = table.format();
    MatchOperator* owner;

    static void save(const KeyAttempts& state, RowWriter& row) {
      table.put(row, state.firstRecord, state.records, state.attempts.list);
    }
    static KeyAttempts load(const StateRow& row) {
      return table.only(
          row, [](std::uint64_t first, TimedRecords&& records, SavedAttempts&& attempts) {
            return KeyAttempts{first, std::move(records), MatchAttempts{std::move(attempts)}, {}};
          });
    }
    [[nodiscard]] DueTimes dueTimes(const KeyAttempts& state) const {
      return {owner->matcher_.deadlineOf(state.attempts.front())};
    }
    void schedule(const K& key, KeyAttempts& state) const {
      state.timerHandle = {};
      owner->schedule(key, state);
    }
  };

  void drop(T& record, Timestamp time) {
    late_.report(time, watermark_);
    wiring_.outlets[LateOutput]->stamp(time);
    emit<T>(*wiring_.outlets[LateOutput], std::move(record));
  }

  void addRecord(const Hashed<K>& key, T& record, Timestamp time) {
    record_ = &record;
    hasLoaded_ = false;
    const bool starts = test(0, noRecords_).fits;
    entry_ = starts ? &keys_.at(key) : keys_.find(key);
    if (entry_ == nullptr) return;
    KeyAttempts& state = entry_->value;
    const std::uint64_t number = state.firstRecord + state.records.size();
    record_ = &state.records.emplace_back(time, std::move(record)).second;
    resultTime_ = time;
    if (!matcher_.addRecord(state.attempts, number, time, starts)) state.records.pop_back();
    scheduleOrRemove();
  }

  void advance(Timestamp watermark) {
    for (auto time = timers_.next(); time && *time <= watermark; time = timers_.next()) {
      // A deadline is before the watermark only if the job has resumed with a shorter `within`.
      resultTime_ = std::max(justBefore(*time), watermark_);
      for (const K& key : timers_.takeAt(*time)) {
        entry_ = keys_.findInMemory(key);
        if (entry_ == nullptr || !entry_->value.timerHandle.take(*time)) continue;
        matcher_.expire(entry_->value.attempts, *time);
        scheduleOrRemove();
      }
    }
    watermark_ = std::max(watermark_, watermark);
    advanceAll(wiring_, watermark);
  }

  /// Also frees the records that are before the first attempt, once they are a quarter of all.
  void scheduleOrRemove() {
    auto& [key, state] = *entry_;
    if (state.attempts.empty()) return keys_.erase(entry_);
    const std::uint64_t unused = state.attempts.front().firstRecord - state.firstRecord;
    if (4 * unused >= state.records.size()) {
      state.records.erase(state.records.begin(), state.records.begin() + unused);
      state.firstRecord += unused;
    }
    schedule(key, state);
  }

  void schedule(const K& key, KeyAttempts& state) {
    timers_.schedule(state.timerHandle, matcher_.deadlineOf(state.attempts.front()), key);
  }

  Matcher::Verdict test(std::size_t step, const PartialMatch& soFar) override {
    tested_ = &soFar;
    matchedSoFar_.loader_ = this;
    const bool fits = pattern_.conditions[step](*record_, matchedSoFar_);
    return {fits, matchedSoFar_.loader_ == nullptr};
  }

  [[nodiscard]] Steps emptySteps() const {
    Steps steps;
    steps.reserve(pattern_.spec.steps.size());
    for (const StepSpec& step : pattern_.spec.steps) steps.push_back({step.name, {}});
    return steps;
  }

  /// Partial matches that are tested one after another mostly have the same records. So this copies
  /// only those that differ from the last call's.
  void load(Steps& steps) override {
    if (!std::exchange(hasLoaded_, true)) loaded_.clear();
    auto same = loaded_.begin();
    for (const RecordRun& run : tested_->runs) {
      if (same == loaded_.end() || same->step != run.step || same->first != run.first) break;
      const bool isWhole = same->count == run.count;
      same->count = std::min(same->count, run.count);
      ++same;
      if (!isWhole) break;
    }
    loaded_.erase(same, loaded_.end());

    for (std::size_t step = 0; auto& [name, records] : steps) {
      std::ptrdiff_t kept = 0;
      for (const RecordRun& run : loaded_) kept += run.step == step ? run.count : 0;
      while (std::ssize(records) > kept) records.pop_back();
      ++step;
    }
    for (std::size_t index = 0; const RecordRun& run : tested_->runs) {
      const std::uint32_t kept = index < loaded_.size() ? loaded_[index].count : 0;
      copyRecords(entry_->value, {run.first + kept, run.count - kept, run.step}, steps);
      ++index;
    }
    loaded_ = tested_->runs;
  }

  static void copyRecords(const KeyAttempts& state, RecordRun run, Steps& steps) {
    for (; run.count > 0; --run.count)
      steps[run.step].second.push_back(state.at(run.first++).second);
  }

  void onMatch(const PartialMatch& match) override { send(match, *wiring_.outlets[MatchesOutput]); }

  void onTimeOut(const PartialMatch& longest) override {
    if (wiring_.outlets.size() > TimedOutOutput) send(longest, *wiring_.outlets[TimedOutOutput]);
  }

  void send(const PartialMatch& partial, Outlet& outlet) {
    const auto& [key, state] = *entry_;
    Match<K, T> match{
        key, state.at(partial.runs.front().first).first, state.at(partial.lastRecord()).first, {}};
    match.steps.steps_ = emptySteps();
    for (const RecordRun& run : partial.runs) copyRecords(state, run, match.steps.steps_);
    outlet.stamp(resultTime_);
    emit<Match<K, T>>(outlet, std::move(match));
  }

  [[nodiscard]] std::string describeKey() const override {
    return describeKey_(entry_->key, *record_);
  }

  Wiring wiring_;
  LateRecords late_{wiring_.task, wiring_.inputs.onDrop};
  PatternDefinition<T> pattern_;
  std::function<std::string(const K&, const T&)> describeKey_;
  Matcher matcher_{pattern_.spec, *this};
  KeyedInputs<K, T> inputs_;
  Timestamp watermark_ = Timestamp::min();
  KeyedState<K, KeyAttempts, Layout> keys_;
  TimerQueue<K> timers_{keys_, TimeDomain::Event};
  const PartialMatch noRecords_{};

  // These are about the matcher's current call.
  Entry* entry_ = nullptr;
  const T* record_ = nullptr;
  Timestamp resultTime_;
  const PartialMatch* tested_ = nullptr;
  Matched<T> matchedSoFar_;
  bool hasLoaded_ = false;
  std::vector<RecordRun> loaded_;  // what `matchedSoFar_` has, if `hasLoaded_`
};

}  // namespace osprey::detail
