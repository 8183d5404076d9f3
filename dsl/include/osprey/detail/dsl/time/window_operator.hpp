// Aggregates one or two keyed inputs by window. `OpenWindows` handles every case, and the common
// shapes have a fast path that fills their windows more cheaply.
#pragma once

#include <osprey/detail/core/late_records.hpp>
#include <osprey/detail/dsl/time/latest_sessions.hpp>
#include <osprey/detail/dsl/time/sliced_join.hpp>
#include <osprey/detail/dsl/time/sliced_windows.hpp>
#include <osprey/detail/dsl/time/window_combiner.hpp>

namespace osprey::detail {

template <class W, class G>
concept Sliceable = std::derived_from<W, WindowGrid> && std::same_as<G, WatermarkTrigger>;

template <class W, class G>
concept Combinable =
    Sliceable<W, G> || (std::same_as<W, GlobalWindow> && std::same_as<G, WatermarkTrigger>);

template <class W, class G, class A>
using WindowArguments = std::tuple<W, G, A, WindowRules>;

/// With two inputs, the aggregator is a `CoGroup`.
///
/// A fast path is used only if the trigger gives no early pane, since nothing then happens to a
/// window until its end. It is made from the shape, the aggregator, the open windows and the store,
/// and has:
/// - `addRecord(side, key, record, time, watermark)`, which returns whether a window accepted it;
/// - `advance(watermark, before)`, which ends windows in order, each after calling `before(end)`;
/// - `tableToPrefetch`, `fetch`, `declare` and `restore`, and optionally `beforeSave`.
template <class K, class W, class G, class A, class Send, class... In>
class WindowOperator final : public Operator {
  using Open = OpenWindows<K, A, G, Send, Merging<W>>;
  using Part = std::conditional_t<
      std::same_as<W, GlobalWindow>, KeyValue<K, AccumulatorOf<A>>,
      PartialOrRecord<K, AccumulatorOf<A>, std::tuple_element_t<0, std::tuple<In...>>>>;

  static auto chooseFastPath() {
    if constexpr (std::same_as<W, Tumbling> && requires { Send::pairs; }) {
      return std::type_identity<SlicedJoin<K, Send, In...>>{};
    } else if constexpr (Sliceable<W, G>) {
      return std::type_identity<SlicedWindows<K, A, Open, std::same_as<W, Sliding>>>{};
    } else if constexpr (std::same_as<W, Sessions> && std::same_as<G, WatermarkTrigger>) {
      return std::type_identity<LatestSessions<K, A, Open>>{};
    } else {
      return std::type_identity<Unit>{};
    }
  }

  using FastPath = decltype(chooseFastPath())::type;
  static constexpr bool hasFastPath = !std::same_as<FastPath, Unit>;
  static constexpr bool combinable = Combinable<W, G> && sizeof...(In) == 1;

 public:
  WindowOperator(const Wiring& wiring, WindowArguments<W, G, A>&& arguments)
      : wiring_{wiring},
        shape_(std::move(std::get<0>(arguments))),
        aggregator_(std::move(std::get<2>(arguments))),
        open_{wiring, aggregator_, std::get<1>(arguments), std::get<3>(arguments)} {
    if constexpr (hasFastPath) {
      if (!std::get<1>(arguments).firesEarly())
        fastPath_.emplace(shape_, aggregator_, open_, wiring.stateStore);
    }
    if constexpr (combinable) {
      if (wiring.inputs.combined) parts_.emplace(wiring);
    }
    if (!wiring.inputs.combined) inputs_.emplace(wiring);
  }

  void process(Batch& batch, std::size_t input) override {
    const auto onWatermark = [this](Timestamp watermark) {
      if (watermark > watermark_) advance(watermark);
    };
    if (inputs_) {
      inputs_->read(batch, input, *this, onWatermark,
                    [this](auto side, const Hashed<K>& key, auto& record, Timestamp time) {
                      this->addRecord(side, key, record, time);
                    });
    } else if constexpr (combinable) {
      if (!parts_) return;
      parts_->read(batch, input, *this, onWatermark,
                   [this](auto side, const Hashed<K>& key, Part& part, Timestamp time) {
                     this->addPart(side, key, part, time);
                   });
    }
    sendWatermark(watermark_);
  }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const {
    if constexpr (hasFastPath) {
      if (fastPath_) return fastPath_->tableToPrefetch();
    }
    return open_.tableToPrefetch();
  }

  void fetch(std::span<const Hashed<K>> keys) {
    if constexpr (hasFastPath) {
      if (fastPath_) return fastPath_->fetch(keys);
    }
    open_.fetch(keys);
  }

  void control([[maybe_unused]] const Control& message) override {
    if constexpr (requires { fastPath_->beforeSave(); }) {
      if (fastPath_ && message.kind == Control::Kind::Barrier) fastPath_->beforeSave();
    }
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override { return open_.deadline(); }
  void wake(Timestamp now) override {
    open_.wake(now, watermark_);
    sendWatermark(watermark_);
  }
  void finish() override { advance(Timestamp::max()); }

  static void declare(const WindowArguments<W, G, A>& arguments, const Inputs& /*inputs*/,
                      StateSpec& spec) {
    Open::declare(std::get<3>(arguments), spec);
    spec.settings = describeShape(std::get<0>(arguments));
    if constexpr (hasFastPath) {
      if (!std::get<1>(arguments).firesEarly()) return FastPath::declare(spec);
      if (Sliceable<W, G>) spec.settings += " with early panes";
    }
  }

  void restore(const TaskState& state) override {
    if constexpr (hasFastPath) {
      if (fastPath_) fastPath_->restore(state);
    }
    sendWatermark(watermark_ = state.watermark);
  }

 private:
  template <class S>
  void addPart([[maybe_unused]] S side, const Hashed<K>& key, Part& part, Timestamp time) {
    if constexpr (std::same_as<W, GlobalWindow>) {
      for (const TimeWindow bounds : shape_.assign(time)) open_.merge(key, bounds, part.value);
    } else if (auto* const record = part.record()) {
      addRecord(side, key, *record, time);
    } else if (fastPath_) {
      fastPath_->merge(key, *part.partial(), time);
    }
  }

  template <class S, class T>
  void addRecord(S side, const Hashed<K>& key, T& record, Timestamp time) {
    if constexpr (std::same_as<W, Sliding>) {
      if (time < watermark_ && late_.watched()) [[unlikely]] {
        reportIfFirstWindowIsOver(time);
      }
    }
    if constexpr (hasFastPath) {
      if (fastPath_) [[likely]] {
        if (!fastPath_->addRecord(side, key, record, time, watermark_)) drop(record, time);
        return;
      }
    }
    addToOpenWindows(side, key, record, time);
  }

  template <class S, class T>
  [[gnu::noinline]] void addToOpenWindows(S side, const Hashed<K>& key, T& record, Timestamp time) {
    using Given = std::conditional_t<BuiltInWindow<W> && !std::same_as<W, Sliding>, T&&, const T&>;
    bool taken = false;
    for (const TimeWindow bounds : shape_.assign(time)) {
      if (!BuiltInWindow<W> && bounds.start >= bounds.end)
        throw Error{"assign gave a window that does not end after its start"};
      const bool added = open_.add(side, key, bounds, static_cast<Given>(record), time, watermark_);
      if (!added) late_.report(time, watermark_);
      taken |= added;
    }
    if (!taken) return drop(record, time);
    if constexpr (!std::same_as<G, WatermarkTrigger>)
      runEventTimers(watermark_);  // a timer may be due
  }

  /// Reports a record as late if it missed its first window, even if later windows accept it.
  [[gnu::noinline]] void reportIfFirstWindowIsOver(Timestamp time) {
    const Slice slice = shape_.sliceAt(time);
    if (slice.first <= slice.last &&
        plus(shape_.window(slice.first).end, open_.lateness()) <= watermark_)
      late_.report(time, watermark_);
  }

  template <class T>
  [[gnu::noinline]] void drop(T& record, Timestamp time) {
    // These shapes have a window for every time, so the record can only be late.
    if (std::same_as<W, Tumbling> || std::same_as<W, Sessions>) late_.report(time, watermark_);
    Outlet& dropped = *wiring_.outlets[1];
    dropped.stamp(time);
    if constexpr (sizeof...(In) == 1) {
      emit<T>(dropped, std::move(record));
    } else {
      countDropped(dropped);
    }
  }

  [[gnu::noinline]] void advance(Timestamp watermark) {
    watermark_ = watermark;
    if constexpr (hasFastPath) {
      if (fastPath_) {
        fastPath_->advance(watermark, [this](Timestamp end) {
          runEventTimers(justBefore(end));
          sendWatermark(justBefore(end));
        });
      }
    }
    runEventTimers(watermark);
    sendWatermark(watermark);
  }

  void sendWatermark(Timestamp watermark) {
    advanceAll(wiring_, std::min(watermark, open_.watermarkHold()));
  }

  /// Runs the event timers up to `limit`. Before each, the watermark advances to just before the
  /// timer, so the output does not depend on where batches end.
  void runEventTimers(Timestamp limit) {
    for (auto next = open_.next(); next && *next <= limit; next = open_.next()) {
      if (*next < Timestamp::max()) sendWatermark(justBefore(*next));
      open_.runAt(*next, watermark_ == Timestamp::max());
    }
  }

  Wiring wiring_;
  W shape_;
  A aggregator_;
  Timestamp watermark_ = Timestamp::min();
  LateRecords late_{wiring_.task, wiring_.inputs.onDrop};
  Open open_;
  std::optional<FastPath> fastPath_;
  // Only one of these is set: `parts_` if a combiner comes before this operator.
  std::optional<KeyedInputs<K, In...>> inputs_;
  std::optional<std::conditional_t<combinable, KeyedInputs<K, Part>, Unit>> parts_;
};

}  // namespace osprey::detail
