// `filter` and `mapValues` on a changelog. They need no state.
#pragma once

#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>
#include <osprey/detail/dsl/operators/row_step.hpp>

namespace osprey {
namespace detail {

/// `change(key, value)` may move from the value. It returns the new one, or nothing to delete it.
template <class W, class K, class V, class Change>
Changelog<K, W> changeRows(const Changelog<K, V>& table, std::string_view kind, Change change,
                           SourceLine line = unknownLine) {
  auto make = [own = std::move(change)](Upsert<K, V>& row, Upsert<K, W>* slot) mutable {
    std::optional<W> value = row.value ? own(std::as_const(row.key), *row.value) : std::nullopt;
    return makeAt(slot, Upsert<K, W>{std::move(row.key), std::move(value)});
  };
  const StreamProducer<Upsert<K, V>> changes{Access::changes(table).at(line)};
  return changelogAt<K, W>(Access::port(addRowStep<Upsert<K, W>>(changes, kind, std::move(make))));
}

}  // namespace detail

template <class K, class V>
template <class F>
Changelog<K, V> Changelog<K, V>::filter(F predicate, detail::SourceLine line) const {
  if constexpr (std::predicate<F&, const V&>) {
    auto keep = [own = std::move(predicate)](const K& /*key*/, V& value) mutable {
      return std::invoke(own, std::as_const(value))
                 ? std::optional<V>{std::in_place, std::move(value)}
                 : std::nullopt;
    };
    return detail::changeRows<V>(*this, "FilterRowsProducer", std::move(keep), line);
  } else {
    static_assert(detail::never<F>,
                  "osprey: filter on a Changelog needs a callable that takes its value V and "
                  "returns whether to keep it: bool(const V&)");
    return *this;
  }
}

template <class K, class V>
template <class F>
auto Changelog<K, V>::mapValues(F function, detail::SourceLine line) const {
  if constexpr (!detail::Selector<F, V>) {
    static_assert(detail::never<F>,
                  "osprey: mapValues needs a member pointer, or a callable that takes the table's "
                  "value V and returns the new one: W(const V&)");
  } else if constexpr (detail::checkRow<detail::Selected<F, V>>()) {
    using W = detail::Selected<F, V>;
    auto map = [own = std::move(function)](const K& /*key*/, const V& value) mutable {
      return std::optional<W>{std::in_place, std::invoke(own, value)};
    };
    return detail::changeRows<W>(*this, "MapValuesProducer", std::move(map), line);
  }
}

}  // namespace osprey
