// What an aggregator is, and how operators call one.
#pragma once

#include <osprey/config/error.hpp>
#include <osprey/core/time.hpp>
#include <osprey/detail/dsl/callables.hpp>
#include <osprey/detail/dsl/source_line.hpp>

namespace osprey {
namespace detail {

template <class A>
using AccumulatorOf = std::remove_cvref_t<decltype(std::declval<A&>().create())>;

template <class A>
concept Merges = requires(A& aggregator, AccumulatorOf<A>& accumulator) {
  aggregator.merge(accumulator, std::move(accumulator));
} || requires(A& aggregator, AccumulatorOf<A>& accumulator) {
  aggregator.merge(accumulator, accumulator);
};

template <class A, class Record, class... Time>
concept Adds =
    requires(A& aggregator, AccumulatorOf<A>& accumulator, Record&& record, Time... time) {
      aggregator.add(accumulator, std::forward<Record>(record), time...);
    };

}  // namespace detail

/// A type that folds records of `T` into a result. It has `create()`, `add(accumulator, record)`,
/// `merge(accumulator, other)` and `result(accumulator)`. `add` and `merge` either change the
/// accumulator in their first argument, or return a new one. `add` may take the record's event time
/// as a third argument. An optional `remove(accumulator, record)` undoes `add`, which makes a
/// `regroup` faster.
template <class A, class T>
concept Aggregator = requires(A& aggregator, detail::AccumulatorOf<A>& accumulator) {
  aggregator.result(accumulator);
} && (detail::Adds<A, T> || detail::Adds<A, T, Timestamp>) && detail::Merges<A>;

namespace detail {

template <class A, class T>
inline constexpr bool usesTime = !Adds<A, T>;

template <class A>
using ResultOf =
    std::remove_cvref_t<decltype(std::declval<A&>().result(std::declval<AccumulatorOf<A>&>()))>;

/// `call(accumulator)` either returns the new accumulator, or changes the one that it is given.
template <class Accumulator, class CallState>
void update(Accumulator& accumulator, CallState call) {
  if constexpr (std::is_invocable_r_v<Accumulator, CallState&, Accumulator&&>) {
    Accumulator next = call(std::move(accumulator));  // it may return a reference to an argument
    accumulator = std::move(next);
  } else if constexpr (std::same_as<decltype(call(accumulator)), Accumulator>) {
    accumulator = call(accumulator);
  } else {
    call(accumulator);
  }
}

/// Adds a record to the accumulator, with its time if `add` takes one. If the caller keeps the
/// record and `add` would move from it, `add` gets a copy.
template <class A, class T, class... Time>
void addTo(A& aggregator, AccumulatorOf<A>& accumulator, T&& record, Time... time) {
  if constexpr (sizeof...(Time) > 0 && Adds<A, T>) {
    addTo(aggregator, accumulator, std::forward<T>(record));
  } else if constexpr (Adds<A, T, Time...>) {
    update(
        accumulator,
        [&]<class Into>(Into&& into) -> decltype(aggregator.add(std::forward<Into>(into),
                                                                std::forward<T>(record), time...)) {
          return aggregator.add(std::forward<Into>(into), std::forward<T>(record), time...);
        });
  } else {
    addTo(aggregator, accumulator, std::remove_cvref_t<T>(record), time...);
  }
}

/// Merges `other` into the accumulator. It may move from `other`.
template <class A>
void mergeInto(A& aggregator, AccumulatorOf<A>& accumulator, AccumulatorOf<A>& other) {
  constexpr bool takesOther = requires { aggregator.merge(accumulator, std::move(other)); };
  using Other = std::conditional_t<takesOther, AccumulatorOf<A>&&, AccumulatorOf<A>&>;
  update(accumulator,
         [&]<class Into>(Into&& into) -> decltype(aggregator.merge(std::forward<Into>(into),
                                                                   static_cast<Other>(other))) {
           return aggregator.merge(std::forward<Into>(into), static_cast<Other>(other));
         });
}

/// An aggregator that can take a record out again, with `remove(accumulator, record)`.
template <class A, class T>
concept Removes = requires(A& aggregator, AccumulatorOf<A>& accumulator, const T& record) {
  aggregator.remove(accumulator, record);
};

template <class A, class T>
void removeFrom(A& aggregator, AccumulatorOf<A>& accumulator, const T& record) {
  update(accumulator,
         [&]<class From>(
             From&& from) -> decltype(aggregator.remove(std::forward<From>(from), record)) {
           return aggregator.remove(std::forward<From>(from), record);
         });
}

/// An aggregator with a mistake: its `add`, `merge` or `remove` takes the accumulator by value and
/// returns nothing.
template <class A, class T>
concept LosesUpdates = requires(A& aggregator, AccumulatorOf<A> accumulator, T record) {
  &A::add;
  { aggregator.add(std::move(accumulator), std::move(record)) } -> std::same_as<void>;
} || requires(A& aggregator, AccumulatorOf<A> accumulator) {
  &A::merge;
  { aggregator.merge(std::move(accumulator), std::move(accumulator)) } -> std::same_as<void>;
} || requires(A& aggregator, AccumulatorOf<A> accumulator, T record) {
  &A::remove;
  { aggregator.remove(std::move(accumulator), std::move(record)) } -> std::same_as<void>;
};

template <class A>
void mergeCopy(A& aggregator, AccumulatorOf<A>& accumulator, const AccumulatorOf<A>& other) {
  AccumulatorOf<A> copy = other;
  mergeInto(aggregator, accumulator, copy);
}

/// Returns the result and leaves the accumulator unchanged. That may need a copy, so a plan that
/// calls this for an accumulator that cannot be copied is refused.
template <class A>
ResultOf<A> resultSoFar(A& aggregator, const AccumulatorOf<A>& accumulator) {
  if constexpr (requires { aggregator.resultSoFar(accumulator); }) {
    return aggregator.resultSoFar(accumulator);
  } else if constexpr (requires {
                         &A::result;
                         aggregator.result(accumulator);
                       }) {
    return aggregator.result(accumulator);
  } else if constexpr (isCopyable<AccumulatorOf<A>>) {
    AccumulatorOf<A> copy = accumulator;
    return aggregator.result(copy);
  } else {
    throw Error{"its accumulator cannot be copied"};
  }
}

template <class T>
struct MayRound {
  static constexpr Verdict verdict =
      std::floating_point<T> || shapeOf<T> > Shape::Owner ? Verdict::Found : Verdict::SearchParts;
};

/// Whether floating-point rounding can make the result depend on the order of the merges. An
/// aggregator can state this in a member `rounds`. Otherwise it is true if the accumulator holds
/// any floating-point number.
template <class A>
consteval bool rounds() {
  if constexpr (requires { A::rounds; }) {
    return A::rounds;
  } else {
    return findWithin<MayRound, AccumulatorOf<A>>().has_value();
  }
}

/// A built-in aggregator that does not know the record type yet. `bindTo` turns it into a `Bound<T,
/// F>`, which may have a `check()` of the type that the selector returns.
template <template <class, class> class Bound, class F, class... Options>
struct Unbound {
  template <class T>
  using For = Bound<T, F>;

  F selector;
  std::tuple<Options...> options{};
};

template <class A, class T>
concept NeedsBinding = requires(A& aggregator) {
  typename A::template For<T>;
  aggregator.selector;
};

template <class T, class A>
auto bindTo(A aggregator) {
  if constexpr (NeedsBinding<A, T>) {
    return std::make_from_tuple<typename A::template For<T>>(
        std::tuple_cat(std::forward_as_tuple(std::move(aggregator.selector)), aggregator.options));
  } else {
    return aggregator;
  }
}

/// Whether `A` can aggregate records of `T`. If not, compiling this says why.
template <class A, class T>
consteval bool checkAggregator() {
  if constexpr (std::same_as<A, Absent>) {
    return true;
  } else if constexpr (NeedsBinding<A, T>) {
    constexpr bool selects = Selector<decltype(A::selector), T>;
    static_assert(selects,
                  "osprey: this aggregator needs a member pointer, or a callable that takes the "
                  "stream's record T and returns a value: V(const T&)");
    if constexpr (selects) {
      if constexpr (requires { A::template For<T>::check(); }) return A::template For<T>::check();
    }
    return selects;
  } else {
    constexpr bool fits = Aggregator<A, T>;  // named, so that Clang does not explain the concept
    static_assert(fits,
                  "osprey: aggregate needs aggregators, such as count() or sum(f), or structs with "
                  "create(), add(acc, record), merge(acc, other) and result(acc)");
    static_assert(!LosesUpdates<A, T>,
                  "osprey: add and merge must take the accumulator by reference, or return the new "
                  "one, and so must remove");
    return Aggregator<A, T>;
  }
}

}  // namespace detail
}  // namespace osprey
