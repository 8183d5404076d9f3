// `distinct`: a key's first record in each stretch of time.
#pragma once

#include <osprey/dsl/keyed_stream.hpp>
#include <osprey/dsl/operators/factory.hpp>
#include <osprey/dsl/time/expiry.hpp>
#include <osprey/dsl/time/sides.hpp>
#include <osprey/dsl/time/windows.hpp>

namespace osprey {
namespace detail {

template <class K, class T>
class DistinctOperator final : public Operator {
 public:
  DistinctOperator(const Wiring& wiring, Duration within)
      : outlet_{wiring.outlets[0]}, sides_{wiring}, seen_{wiring, within} {}

  void process(Batch& batch, std::size_t input) override {
    sides_.read(
        batch, input, seen_,
        [this](Timestamp watermark) {
          seen_.advance(watermark, [](const K&) {});
          outlet_->advance(watermark);
        },
        [this](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          if (!seen_.startsAfresh(key, time, false)) return;
          outlet_->stamp(time);
          emit<T>(*outlet_, std::move(record));
        });
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override { return seen_.deadline(); }
  void wake(Timestamp now) override {
    seen_.wake(now, [](const K&) {});
  }

  static void declare(Duration within, const Inputs& inputs, StateSpec& spec) {
    Expiry<K>::declare(within, inputs, spec);
  }
  void save(TaskState& state) const override { seen_.save(state); }
  void restore(const TaskState& state) override { seen_.restore(state); }

 private:
  Outlet* outlet_;
  Sides<K, T> sides_;
  Expiry<K> seen_;
};

}  // namespace detail

template <class K, class T>
KeyedStreamProducer<K, T> KeyedStreamProducer<K, T>::distinct(Duration within) const {
  const detail::Port port = detail::addOperator<detail::DistinctOperator<K, T>, T>(
      detail::Access::port(*this), detail::Node::Role::Step, "DistinctProducer", within);
  port.node().time.needs = detail::TimeUse::Needs::TimesIfAny;
  port.node().time.needsTimeOrder = true;
  port.node().addFlaw(detail::flawOf("the time of distinct", within));
  return keyed(Unkeyed{port});
}

}  // namespace osprey
