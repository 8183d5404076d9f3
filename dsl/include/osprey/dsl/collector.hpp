// The output of a spout or bolt.
#pragma once

#include <new>
#include <osprey/detail/core/outlet.hpp>
#include <osprey/detail/dsl/records/heap_bytes.hpp>

namespace osprey {
namespace detail {

/// The record type of the stream that a `Collector<T>` feeds. A `string_view` becomes a `string`.
template <class T>
using Stored = std::conditional_t<std::same_as<T, std::string_view>, std::string, T>;

/// Set for a type with a constructor `T(WithinBatches, T&&)`, which moves a record into a batch.
template <class T>
inline constexpr bool sharesMemoryWithinBatches = false;
struct WithinBatches {};

/// Constructs a record in an outlet's slot, and measures the heap memory that it owns.
template <class T, class... Arguments>
Outlet::FillResult makeAt(T* slot, Arguments&&... arguments) {
  if constexpr (sharesMemoryWithinBatches<T> && sizeof...(Arguments) == 1 &&
                (std::same_as<Arguments, T> && ...)) {
    return {.heapBytes = heapBytesOf(
                *::new (slot) T(WithinBatches{}, std::forward<Arguments>(arguments)...))};
  } else {
    return {.heapBytes = heapBytesOf(*::new (slot) T(std::forward<Arguments>(arguments)...))};
  }
}

/// Constructs a record in the outlet's next slot, and commits it.
template <class T, class... Arguments>
void emit(Outlet& outlet, Arguments&&... arguments) {
  const Outlet::FillResult made = makeAt(outlet.slot<T>(), std::forward<Arguments>(arguments)...);
  MayOwnHeap<T> ? outlet.commit(made.heapBytes) : outlet.commit();
}

struct Access;

}  // namespace detail

/// Takes the records that a spout or bolt makes. Only the task's own thread may call it. A push may
/// run the operators downstream, or block until they have room.
template <class T>
class Collector {
 public:
  explicit Collector(detail::Outlet& outlet) : outlet_{&outlet} {}

  /// Adds a record to the stream. In a bolt, the record gets the event time that `time()` returns.
  template <class Value = T>
  void push(Value&& value) {
    using Stored = detail::Stored<T>;
    if constexpr (std::same_as<std::remove_cvref_t<Value>, T> ||
                  (std::same_as<Stored, std::string> &&
                   std::convertible_to<Value, std::string_view>)) {
      detail::emit<Stored>(*outlet_, std::forward<Value>(value));
    } else if constexpr (std::convertible_to<Value, Stored>) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"  // g++ warns about the pairs of range-v3's zip
      Stored converted = std::forward<Value>(value);
#pragma GCC diagnostic pop
      detail::emit<Stored>(*outlet_, std::move(converted));
    } else {
      static_assert(detail::never<Value>, "osprey: push needs a value of the Collector's own type");
    }
  }

  // The next three calls are for a bolt that keeps records for later.
  /// Returns the event time of the current record. In `tick` and `finish`, it is the time of the
  /// last record, or the watermark if that is later. Throws `Error` if the stream has no event
  /// time.
  [[nodiscard]] Timestamp time() const { return outlet_->time(); }
  /// Adds a record with the given event time. Throws `Error` if the stream has no event time.
  template <class Value = T>
  void push(Value&& value, Timestamp eventTime) {
    const Timestamp current = time();
    outlet_->stamp(eventTime);
    push(std::forward<Value>(value));
    outlet_->stamp(current);
  }
  /// Keeps the bolt's output watermark from passing `oldest`, so that a record of that time can
  /// still be pushed without being late. Each call replaces the previous one, so pass the oldest
  /// time of all kept records, or `Timestamp::max()` if there are none. Throws `Error` if the
  /// stream has no event time.
  void holdWatermark(Timestamp oldest) { outlet_->holdWatermark(oldest); }

  /// Sends the pushed records downstream now. Call it before your code blocks, or they wait too.
  void flush() { outlet_->flushFlag().flushNow(detail::Flush::All); }

  /// Returns whether the job is ending. A spout that loops should then return.
  [[nodiscard]] bool stopping() const { return outlet_->flushFlag().stopping(); }

  // The calls below are for a spout whose input has splits. A split is a piece of the input with
  // its own order in time, such as a file, and has its own watermark.
  /// Declares the ids of all the splits that this task will read. Call it before reading any.
  void openSplits(std::span<const std::uint64_t> splits) {
    for (const std::uint64_t split : splits) outlet_->announce({Kind::SplitOpened, split + 1});
    outlet_->announce({Kind::SplitEnded, detail::wholeInput});
  }
  /// Assigns the records that are pushed from now on to this split.
  void enterSplit(std::uint64_t split) { outlet_->enterSplit(split + 1); }
  /// Sets the name, such as a path, under which the dashboard and `osprey status` show the split.
  void nameSplit(std::uint64_t split, std::string_view name) {
    outlet_->nameSplit(split + 1, name);
  }
  /// Declares that the split has no more records, so that it stops holding the watermark back.
  void endSplit(std::uint64_t split) {
    outlet_->announce({Kind::SplitEnded, split + 1});
    nameSplit(split, {});
  }

 private:
  friend detail::Access;
  using Kind = detail::Control::Kind;
  detail::Outlet* outlet_;
};

}  // namespace osprey
