// Where a spout or bolt puts the records that it makes.
#pragma once

#include <new>
#include <osprey/dsl/records/footprint.hpp>
#include <osprey/runtime/outlet.hpp>

namespace osprey {
namespace detail {

/// What a `Collector<T>` puts in the stream.
template <class T>
using Stored = std::conditional_t<std::same_as<T, std::string_view>, std::string, T>;

template <class T, class... Arguments>
Outlet::Made makeAt(T* slot, Arguments&&... arguments) {
  return {.heapBytes = heapBytesOf(*::new (slot) T(std::forward<Arguments>(arguments)...))};
}

/// A small record is written either way and kept or not, which saves a branch that often misses.
template <class T>
Outlet::Made moveIf(bool keep, T* slot, T& record) {
  if constexpr (std::is_trivially_copyable_v<T> && !MayOwnHeap<T> && sizeof(T) <= cacheLine) {
    ::new (slot) T(std::move(record));
    return {.kept = keep};
  } else {
    return keep ? makeAt(slot, std::move(record)) : Outlet::Made{.kept = false};
  }
}

template <class T, class... Arguments>
void emit(Outlet& outlet, Arguments&&... arguments) {
  const Outlet::Made made = makeAt(outlet.slot<T>(), std::forward<Arguments>(arguments)...);
  MayOwnHeap<T> ? outlet.commit(made.heapBytes) : outlet.commit();
}

struct Access;

}  // namespace detail

/// For the thread that was given it. A push may run the operators downstream, or wait for them.
template <class T>
class Collector {
 public:
  explicit Collector(detail::Outlet& outlet) : outlet_{&outlet} {}

  template <class Value = T>
  void push(Value&& value) {
    using Stored = detail::Stored<T>;
    if constexpr (std::same_as<std::remove_cvref_t<Value>, T> ||
                  (std::same_as<Stored, std::string> &&
                   std::convertible_to<Value, std::string_view>)) {
      detail::emit<Stored>(*outlet_, std::forward<Value>(value));
    } else if constexpr (std::convertible_to<Value, Stored>) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"  // g++ remarks on the pairs of range-v3's zip
      Stored converted = std::forward<Value>(value);
#pragma GCC diagnostic pop
      detail::emit<Stored>(*outlet_, std::move(converted));
    } else {
      static_assert(detail::never<Value>, "osprey: push needs a value of the Collector's own type");
    }
  }

  /// Sends on what has been pushed. Call it before blocking, or the last records wait too.
  void flush() { outlet_->pulse().beat(detail::Flush::All); }

  /// Whether the job is ending. A spout that loops should then return.
  [[nodiscard]] bool stopping() const { return outlet_->pulse().stopping(); }

  // For a spout whose input has parts, such as files, that each keep their own order in time.
  /// Name all the splits that this task will read before it reads any.
  void openSplits(std::span<const std::uint64_t> splits) {
    for (const std::uint64_t split : splits) outlet_->announce({Kind::SplitOpened, split + 1});
    outlet_->announce({Kind::SplitEnded, detail::wholeInput});
  }
  /// The records from here on come from this split.
  void enterSplit(std::uint64_t split) { outlet_->enterSplit(split + 1); }
  void endSplit(std::uint64_t split) { outlet_->announce({Kind::SplitEnded, split + 1}); }

 private:
  friend detail::Access;
  using Kind = detail::Control::Kind;
  detail::Outlet* outlet_;
};

}  // namespace osprey
