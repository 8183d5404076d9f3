// The records that `match` gives.
#pragma once

#include <algorithm>
#include <osprey/config/error.hpp>
#include <osprey/config/fields.hpp>
#include <osprey/core/time.hpp>
#include <osprey/detail/dsl/records/heap_bytes.hpp>

namespace osprey {
namespace detail {

template <class K, class T>
class MatchOperator;

}  // namespace detail

/// The records that each step of a pattern has taken. It is a range of pairs of a step's name and
/// its records, in the pattern's order. It is printed and written as a map.
template <class T>
class Matched {
 public:
  using key_type = std::string;
  using mapped_type = std::vector<T>;
  using value_type = std::pair<std::string, std::vector<T>>;
  using allocator_type = std::allocator<value_type>;

  Matched() = default;
  /// Takes the steps from a range of pairs.
  template <std::input_iterator Iterator>
  Matched(Iterator first, Iterator last) : steps_(first, last) {}
  Matched(const Matched& other) : steps_(other.steps()) {}
  Matched(Matched&&) noexcept = default;
  Matched& operator=(Matched other) noexcept {
    steps_ = std::move(other.steps_);
    return *this;
  }
  ~Matched() = default;

  /// The step's records, in time order. There are none for a negative step, or for one that has
  /// been skipped or not been reached. Throws `Error` if the pattern has no such step.
  [[nodiscard]] const std::vector<T>& operator[](std::string_view step) const {
    const auto found = std::ranges::find(steps(), step, &value_type::first);
    if (found == end()) throw Error{"the pattern has no step '" + std::string{step} + "'"};
    return found->second;
  }

  [[nodiscard]] auto begin() const { return steps().begin(); }
  [[nodiscard]] auto end() const { return steps().end(); }
  /// Appends a step with its records.
  void emplace(value_type step) { steps_.push_back(std::move(step)); }
  /// Removes all steps.
  void clear() { steps_.clear(); }
  /// The memory that it owns, in bytes.
  [[nodiscard]] std::size_t heapBytes() const { return detail::heapBytesOf(steps_); }

  bool operator==(const Matched& other) const
    requires std::equality_comparable<T>
  {
    return steps() == other.steps();
  }

 private:
  template <class, class>
  friend class detail::MatchOperator;

  /// A condition gets a `Matched` whose records are copied only if it looks at them.
  class Loader {
   public:
    virtual void load(std::vector<value_type>& steps) = 0;

   protected:
    ~Loader() = default;
  };

  const std::vector<value_type>& steps() const {
    if (loader_ != nullptr) std::exchange(loader_, nullptr)->load(steps_);
    return steps_;
  }

  mutable std::vector<value_type> steps_;
  mutable Loader* loader_ = nullptr;
};

/// One occurrence of a pattern among the records of one key.
template <class K, class T>
struct Match {
  K key;
  /// The event times of its first and its last record.
  Timestamp start;
  Timestamp end;
  Matched<T> steps;
  bool operator==(const Match&) const = default;
};

template <class K, class T>
constexpr auto ospreyFields(std::type_identity<Match<K, T>> /*type*/) {
  using Self = Match<K, T>;
  return OSPREY_DETAIL_FIELDS(Self, key, start, end, steps);
}

}  // namespace osprey
