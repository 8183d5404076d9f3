// Tells the plan compiler how it may split an aggregation into a combiner and a merger.
#pragma once

#include <osprey/detail/dsl/operators/factory.hpp>
#include <osprey/detail/dsl/operators/key.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

/// Whether the aggregator `A` gets a combiner. That needs a copy of `A`, and saves nothing if the
/// accumulator keeps every record.
template <class A>
concept Preaggregable = isCopyable<A> && !requires { A::keepsRecords; };

/// `combiner` folds records with an `A`, and sends `Partial`s, which have a member `key`. With no
/// `merger`, the aggregation's own operator must take those.
template <class Partial, class A>
Preaggregation preaggregationInto(const Key& key, std::shared_ptr<OperatorFactory> combiner,
                                  std::shared_ptr<OperatorFactory> merger = nullptr) {
  return {std::move(combiner), std::move(merger), &recordType<Partial>,
          makeKey<decltype(Partial::key), Partial>(&Partial::key, key.typeName()), rounds<A>()};
}

}  // namespace osprey::detail
