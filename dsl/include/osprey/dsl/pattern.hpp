// Describes a sequence of records to look for. docs/patterns.md has the exact rules.
#pragma once

#include <functional>
#include <osprey/detail/dsl/patterns/pattern_spec.hpp>
#include <osprey/dsl/match.hpp>

namespace osprey {
namespace detail {

template <class T>
using Condition = std::function<bool(const T&, const Matched<T>&)>;

template <class T>
struct PatternDefinition {
  PatternSpec spec;
  /// One for each step.
  std::vector<Condition<T>> conditions{};
};

}  // namespace detail

/// A sequence of named steps, for `match` on a keyed stream. Start one with `pattern`. Each call
/// returns a changed copy. A pattern that makes no sense is refused before the job starts.
///
/// A step's condition is a copyable callable that returns whether a record fits. It takes `const
/// T&`, and may also take the `const Matched<T>&` so far. Its result must depend on those alone.
template <class T>
class [[nodiscard]] Pattern {
  using enum detail::Contiguity;

 public:
  /// Adds a step that takes the very next record, which must fit.
  template <class F>
  Pattern next(std::string_view name, F fits) const {
    return withStep(name, Next, std::move(fits));
  }
  /// Adds a step that takes the next record that fits, and no later one.
  template <class F>
  Pattern followedBy(std::string_view name, F fits) const {
    return withStep(name, FollowedBy, std::move(fits));
  }
  /// Adds a step that takes nothing. The very next record must not fit.
  template <class F>
  Pattern notNext(std::string_view name, F fits) const {
    return withStep(name, NotNext, std::move(fits));
  }
  /// Adds a step that takes nothing. No record may fit before the one that the following step
  /// takes. If it is the last step, none may fit before the deadline.
  template <class F>
  Pattern notFollowedBy(std::string_view name, F fits) const {
    return withStep(name, NotFollowedBy, std::move(fits));
  }

  /// The step just added takes exactly `count` records.
  Pattern times(std::int64_t count) const { return times(count, count); }
  /// The step just added takes from `least` to `most` records. Each length is a match of its own.
  Pattern times(std::int64_t least, std::int64_t most) const {
    return with([&](detail::PatternSpec& spec) { spec.steps.back().repeat(least, most); });
  }
  /// The step just added takes `least` records or more. Each length is a match of its own.
  Pattern atLeast(std::int64_t least) const {
    return with([&](detail::PatternSpec& spec) { spec.steps.back().repeat(least, std::nullopt); });
  }
  /// The step just added may also take no record. It must not be the first, or follow a negative
  /// step.
  Pattern optional() const {
    return with([](detail::PatternSpec& spec) { spec.steps.back().isOptional = true; });
  }
  /// No other record of the key may come between those that the step just added takes.
  Pattern consecutive() const {
    return with([](detail::PatternSpec& spec) { spec.steps.back().isConsecutive = true; });
  }

  /// Each record of a match must be less than `span` after its first. Every pattern needs this.
  Pattern within(Duration span) const {
    return with([&](detail::PatternSpec& spec) { spec.within = span; });
  }
  /// Sets which of several overlapping matches count. The default is `Skip::PastLast`.
  Pattern skip(Skip rule) const {
    return with([&](detail::PatternSpec& spec) { spec.skip = rule; });
  }

 private:
  template <class U, class F>
  friend Pattern<U> pattern(std::string_view name, F fits);
  template <class, class>
  friend class KeyedStreamProducer;

  Pattern() = default;

  template <class Change>
  Pattern with(Change change) const {
    Pattern changed = *this;
    change(changed.definition_.spec);
    return changed;
  }

  template <class F>
  Pattern withStep(std::string_view name, detail::Contiguity contiguity, F fits) const {
    constexpr bool takesOnlyRecord = std::is_invocable_r_v<bool, F&, const T&>;
    constexpr bool takesMatched = std::is_invocable_r_v<bool, F&, const T&, const Matched<T>&>;
    Pattern changed = *this;
    auto& [spec, conditions] = changed.definition_;
    spec.steps.push_back(
        {.name = std::string{name}, .contiguity = contiguity, .readsMatched = !takesOnlyRecord});
    if constexpr (!(takesOnlyRecord || takesMatched) || !std::is_copy_constructible_v<F>) {
      static_assert(detail::never<F>,
                    "osprey: a pattern's step needs a callable that can be copied, and says "
                    "whether a record fits: bool(const T&) or bool(const T&, const Matched<T>&)");
    } else if constexpr (takesOnlyRecord) {
      conditions.emplace_back(
          [own = std::move(fits)](const T& record, const Matched<T>& /*soFar*/) mutable -> bool {
            return std::invoke(own, record);
          });
    } else {
      conditions.emplace_back(std::move(fits));
    }
    return changed;
  }

  detail::PatternDefinition<T> definition_;
};

/// Starts a pattern on records of type `T`. Each record that fits this first step starts an attempt
/// to match.
template <class T, class F>
Pattern<T> pattern(std::string_view name, F fits) {
  return Pattern<T>{}.followedBy(name, std::move(fits));
}

}  // namespace osprey
