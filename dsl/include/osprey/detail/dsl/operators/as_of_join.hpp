// `asOfJoin`: gives each record the latest record of another stream at or before its time.
#pragma once

#include <osprey/detail/dsl/operators/join.hpp>
#include <osprey/detail/dsl/operators/keyed_operator.hpp>

namespace osprey {
namespace detail {

/// Its inputs must be in time order, with the second first at equal times.
template <class K, class L, class R>
class AsOfJoinOperator final : public Operator {
  using Latest = std::pair<Timestamp, R>;

 public:
  AsOfJoinOperator(const Wiring& wiring, std::optional<Duration> maxAge)
      : wiring_{wiring},
        maxAge_{maxAge.value_or(Duration::max())},
        inputs_{wiring},
        latest_{wiring.stateStore, {}},
        expiry_{wiring, timeToLive(maxAge)} {}

  static void declare(std::optional<Duration> maxAge, const Inputs& inputs, StateSpec& spec) {
    StatesLayout<K, Latest>::table.declare(spec);
    Expiry<K>::declare(timeToLive(maxAge), inputs, spec);
  }

  void restore(const TaskState& state) override { watermark_ = state.watermark; }

  void process(Batch& batch, std::size_t input) override {
    const auto advance = [this](Timestamp watermark) {
      watermark_ = std::max(watermark_, watermark);
      expiry_.advance(watermark, [this](const K& key) { latest_.erase(key); });
      advanceAll(wiring_, watermark);
    };
    inputs_.read(batch, input, latest_, advance,
                 [this](auto side, const Hashed<K>& key, auto& record, Timestamp time) {
                   if (time >= watermark_) return this->add(side, key, record, time);
                   late_.report(time, watermark_);
                   countDropped(*wiring_.outlets[1]);
                 });
  }

 private:
  /// A record that is exactly `maxAge` old still counts.
  static std::optional<Duration> timeToLive(std::optional<Duration> maxAge) {
    if (!maxAge || *maxAge == Duration::max()) return std::nullopt;
    return *maxAge + Duration{1};
  }

  void add(Side<0> /*left*/, const Hashed<K>& key, L& record, Timestamp time) {
    std::optional<R> right;
    if (const auto* const known = latest_.peek(key);
        known != nullptr && time <= plus(known->value.first, maxAge_))
      right.emplace(known->value.second);
    using Row = Joined<K, L, std::optional<R>>;
    wiring_.outlets[0]->stamp(time);
    emit<Row>(*wiring_.outlets[0], Row{*key, std::move(record), std::move(right)});
  }

  void add(Side<1> /*right*/, const Hashed<K>& recordKey, R& record, Timestamp time) {
    expiry_.touch(recordKey, time);
    if (auto* const known = latest_.find(recordKey)) {
      known->value = {time, std::move(record)};
    } else {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may be within the record
      const K key = *recordKey;
      latest_.add(key, {time, std::move(record)});
    }
  }

  Wiring wiring_;
  LateRecords late_{wiring_.task, wiring_.inputs.onDrop};
  Duration maxAge_;
  KeyedInputs<K, L, R> inputs_;
  Timestamp watermark_ = Timestamp::min();
  KeyedState<K, Latest, StatesLayout<K, Latest>> latest_;
  Expiry<K> expiry_;
};

}  // namespace detail

template <class K, class T>
template <class Other>
auto KeyedStreamProducer<K, T>::asOfJoin(const Other& other, std::optional<Duration> maxAge,
                                         detail::SourceLine line) const {
  if constexpr (detail::checkOtherStream<K, Other>()) {
    using R = Other::value_type;
    if constexpr (detail::checkPairable<R>()) {
      using Row = Joined<K, T, std::optional<R>>;
      const detail::Port port = detail::addOperator<detail::AsOfJoinOperator<K, T, R>, Row, bool>(
          detail::Access::port(*this).at(line), detail::Node::Role::Step, "AsOfJoinProducer",
          maxAge);
      detail::Access::port(other).connectSecondInput(port);
      detail::Node& node = port.node();
      node.inputs.inTimeOrder = node.inputs.rulesInTimeOrder = true;
      node.needsWholeSplits = true;  // the later of two records with one time counts
      node.time = {
          .needs = detail::TimeUse::Needs::Times, .needsCompleteInput = true, .accumulates = true};
      node.dropReason = "older than the watermark";
      if (maxAge) node.addArgumentError(detail::durationError("the greatest age", *maxAge, {}));
      return StreamProducer<Row>{port};
    }
  }
}

}  // namespace osprey
