// `updates`, `snapshot` and `to`: the ways out of a changelog. Each keeps the table's rows.
#pragma once

#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>
#include <osprey/detail/dsl/operators/to.hpp>

namespace osprey {
namespace detail {

/// Gives an `Update` or an `Upsert` for each change that makes a difference. If `Out` is a
/// `KeyValue`, it gives the rows at the end instead.
template <class K, class V, class Out>
class MaterialiseOperator final : public ChangelogOperator<K, V, Upsert<K, V>> {
 public:
  MaterialiseOperator(const Wiring& connections, Unit /*nothing*/)
      : MaterialiseOperator::ChangelogOperator{connections} {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(batch, input,
                        [this](Side<0>, const Hashed<K>& key, Upsert<K, V>& change, Timestamp) {
                          if constexpr (isSnapshot) {
                            store(key, this->states.find(key), std::move(change.value));
                          } else {
                            send(key, change);
                          }
                        });
  }

  void finish() override {
    if constexpr (isSnapshot) {
      this->states.drain([this](auto entries) {
        for (auto& [key, value] : entries)
          emit<Out>(*this->wiring.outlets[0], Out{key, std::move(value)});
      });
    }
  }

 private:
  static constexpr bool isSnapshot = std::same_as<Out, KeyValue<K, V>>;

  void store(const Hashed<K>& key, auto* known, std::optional<V> value) {
    if (value) {
      known != nullptr ? void(known->value = std::move(*value))
                       : void(this->states.add(key, std::move(*value)));
    } else if (known != nullptr) {
      this->states.erase(known);
    }
  }

  void send(const Hashed<K>& key, Upsert<K, V>& change) {
    auto* const known = this->states.find(key);
    if (known == nullptr ? !change.value : change.value && isSameRow(known->value, *change.value))
      return;
    std::optional<V> before;
    if (known != nullptr) before.emplace(std::move(known->value));
    store(key, known, change.value);
    if constexpr (std::same_as<Out, Upsert<K, V>>) {
      emit<Out>(*this->wiring.outlets[0], std::move(change));
    } else {
      emit<Out>(*this->wiring.outlets[0],
                Out{std::move(change.key), std::move(before), std::move(change.value)});
    }
  }
};

template <class Out, class K, class V>
Port materialise(const Changelog<K, V>& table, std::string_view kind) {
  return addOperator<MaterialiseOperator<K, V, Out>, Out>(Access::changes(table), Node::Role::Step,
                                                          kind, Unit{});
}

}  // namespace detail

template <class K, class V>
KeyedStreamProducer<K, Update<K, V>> Changelog<K, V>::updates() const {
  return KeyedStreamProducer<K, Update<K, V>>{
      detail::materialise<Update<K, V>>(*this, "UpdatesProducer")
          .keyedBy(detail::makeKey<K, Update<K, V>>(&Update<K, V>::key))};
}

template <class K, class V>
StreamProducer<KeyValue<K, V>> Changelog<K, V>::snapshot() const {
  const detail::Port port = detail::materialise<KeyValue<K, V>>(*this, "SnapshotProducer");
  port.node().waitsForEnd = true;
  port.node().time.gives = detail::TimeUse::Gives::None;
  return StreamProducer<KeyValue<K, V>>{port};
}

template <class K, class V>
template <class S>
StreamConsumer Changelog<K, V>::to(S sink) const {
  if constexpr (requires { requires S::takesUpserts; }) {
    using Change = detail::Upsert<K, V>;
    const detail::Port rows = detail::materialise<Change>(*this, "UpsertsProducer");
    const StreamConsumer written =
        StreamProducer<Change>{rows.keyedBy(changes_.key())}.to(std::move(sink));
    rows.assist(detail::Access::port(written), "rows");
    return written;
  } else {
    static_assert(detail::never<S>,
                  "osprey: a Changelog needs a sink that can replace and delete by its key, which "
                  "writeTable and writeKafka can. For another, call updates() or snapshot() first");
    return StreamConsumer{port_};
  }
}

}  // namespace osprey
