// `from`: starts a stream from a range, a connector or a spout.
#pragma once

#include <osprey/detail/dsl/any_range.hpp>
#include <osprey/detail/dsl/operators/spout.hpp>
#include <osprey/dsl/environment.hpp>

namespace osprey {
namespace detail {

[[noreturn]] void throwRangeTooShort(std::uint64_t given);

/// The spout that reads a range. When a job resumes, it skips the elements that the checkpoint
/// covers, if the range can be read again.
template <class R>
class RangeSpout {
  using Range = RangeOf<R>;
  using Value = Range::Value;
  static constexpr bool replayable = std::ranges::forward_range<R> || ::ranges::forward_range<R>;

 public:
  using Output = std::conditional_t<CharPointer<Value>, std::string, Value>;
  /// The number of elements pushed so far.
  std::uint64_t state = 0;

  explicit RangeSpout(R range) : range_{std::make_shared<R>(std::move(range))} {}
  /// Copies share the range, so a rescaled job continues with the same one. The position is not
  /// copied, since a spout is copied only before its first `next`.
  RangeSpout(const RangeSpout& other) noexcept : range_{other.range_} {}
  RangeSpout(RangeSpout&& other) noexcept : range_{std::move(other.range_)} {}

  static void configure(Configurer& configurer) {
    configurer.single("a range is read in order; call shuffle() to spread what follows");
    if (isEndless<R>) configurer.endless();
    if (replayable) configurer.bounded();
    if (!replayable) configurer.promises(Guarantee::None, "its range can be read only once");
  }

  /// Advances the iterator only when the next record is wanted, since advancing may block or use up
  /// input.
  Poll next(Collector<Output>& out) {
    if (position_) {
      ++*position_;
    } else {
      position_.emplace(Range::begin(*range_));
      for (std::uint64_t left = replayable ? state : 0; left > 0; --left, ++*position_) {
        if (*position_ == Range::end(*range_)) throwRangeTooShort(state);
      }
    }
    if (*position_ == Range::end(*range_)) return Poll::Done;
    out.push(elementAt<ownsElements<R>>(*position_));
    ++state;
    return Poll::More;
  }

 private:
  std::shared_ptr<R> range_;
  std::optional<decltype(Range::begin(std::declval<R&>()))> position_;
};

template <class Source>
concept MakesSpout = requires(const Source& source) {
  { source.spout() } -> Spout;
};

}  // namespace detail

template <class Source>
auto Environment::from(Source&& source, detail::SourceLine line) {
  using S = std::remove_cvref_t<Source>;
  if constexpr (detail::MakesSpout<S>) {
    return from(source.spout(), line);
  } else if constexpr (requires { source.attach(*this); }) {
    return source.attach(*this);
  } else if constexpr (std::convertible_to<Source, std::string_view> || detail::PathLike<S>) {
    static_assert(detail::never<S>,
                  "osprey: from takes records, not text: write from(readLines(path)) for a file");
  } else if constexpr (std::is_array_v<S>) {
    return from(std::vector(std::begin(source), std::end(source)), line);
  } else if constexpr (!Spout<S> && !detail::AnyRange<S>) {
    static_assert(detail::never<S>,
                  "osprey: from needs a range, a connector, or a spout, with `using Output` and "
                  "Poll next(Collector<Output>&)");
  } else if constexpr (std::is_lvalue_reference_v<Source> && !detail::isCopyable<S>) {
    static_assert(detail::never<S>, "osprey: from cannot copy this source: pass it with std::move");
  } else if constexpr (Spout<S>) {
    return detail::addSpout(detail::Port{pipeline_}.at(detail::lineOfPart<S>(line)),
                            "SpoutProducer", S(std::forward<Source>(source)));
  } else if constexpr (detail::checkRecord<typename detail::RangeSpout<S>::Output>()) {
    return detail::addSpout(detail::Port{pipeline_}.at(line), "IterableStreamProducer",
                            detail::RangeSpout<S>{std::forward<Source>(source)});
  }
}

template <class T>
auto Environment::from(std::initializer_list<T> records) {
  return from(std::vector<T>(records), detail::unknownLine);
}

}  // namespace osprey
