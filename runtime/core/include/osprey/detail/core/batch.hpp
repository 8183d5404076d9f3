// The unit of work: a column of records, with a column of times and the watermarks among them.
#pragma once

#include <cstdint>
#include <osprey/core/time.hpp>
#include <osprey/detail/core/record_type.hpp>
#include <span>
#include <utility>
#include <vector>

namespace osprey::detail {

/// A part of a source's input that has an order of its own, such as one file.
using SplitId = std::uint64_t;
/// The split that is open in every stream at its start. A source that has splits of its own ends
/// this one.
inline constexpr SplitId wholeInput = 0;
inline constexpr SplitId noSplit = ~SplitId{0};

/// The watermark that applies from `row` on. A batch needs a mark only before a late record, and at
/// its end, where `row` equals its size. So a watermark never forces a batch to be sent early.
struct Mark {
  std::size_t row;
  Timestamp watermark;
  bool operator==(const Mark&) const = default;
};

/// Owns its records. One thread uses it at a time.
class Batch {
 public:
  explicit Batch(const RecordType& type) : type_{&type} {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// `T` must be the type that the batch was made for.
  template <class T>
  [[nodiscard]] std::span<T> records() {
    return {reinterpret_cast<T*>(data_), size_};
  }

  /// One for each record, or none if the stream has no event time.
  [[nodiscard]] std::span<const Timestamp> times() const { return {times_, timed_ ? size_ : 0}; }

  [[nodiscard]] const RecordType& type() const { return *type_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The memory that the records take, with what they own on the heap.
  [[nodiscard]] std::size_t bytes() const { return (size_ * type_->size) + heapBytes_; }
  /// Whether there is neither a record nor a watermark to pass on.
  [[nodiscard]] bool empty() const { return size_ == 0 && marks.empty(); }

  /// Destroys the records and keeps the buffers.
  void clear() noexcept;
  void swap(Batch& other) noexcept;
  /// Becomes a copy of `other`, whose type must be copyable.
  void copyFrom(const Batch& other);
  /// Becomes the rows of `other` from `begin` up to `end`, moved, with the watermarks they need.
  void takeRows(Batch& other, std::size_t begin, std::size_t end);
  /// Moves one record of `other` to the end, with its time.
  void appendRow(Batch& other, std::size_t row);

  // For an encodable type.
  void encodeRecord(std::size_t row, Writer& writer) const { type_->encode(at(row), writer); }
  /// Decodes one record and appends it with this time.
  void decodeRecord(Reader& reader, Timestamp time);
  /// Encodes the whole batch, for another process of the same executable.
  void encode(Writer& writer) const;
  /// Replaces the contents with a batch that `encode` wrote.
  void decode(Reader& reader);

  [[nodiscard]] const void* record(std::size_t row) const { return at(row); }

  /// In order of row.
  std::vector<Mark> marks;
  SplitId split = wholeInput;
  /// Another consumer comes after this one, so the records must stay as they are.
  bool isShared = false;

 private:
  friend class Outlet;

  void reserve(std::size_t capacity);
  /// Copies the split of `other`, and one time for each of this batch's records from row `begin`
  /// on.
  void copyTimes(const Batch& other, std::size_t begin);
  [[nodiscard]] std::byte* at(std::size_t row) const { return data_ + (row * type_->size); }

  const RecordType* type_;
  std::byte* data_ = nullptr;
  Timestamp* times_ = nullptr;  // in the same allocation, behind the records
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t heapBytes_ = 0;
  bool timed_ = false;
};

/// Calls `advance(watermark)` for the marks, and `visit(begin, end)` for the rows between them.
template <class Advance, class Visit>
void forEachRowRange(const Batch& batch, Advance advance, Visit visit) {
  auto mark = batch.marks.begin();
  const auto last = batch.marks.end();
  for (std::size_t begin = 0;; ++mark) {
    const std::size_t end = mark == last ? batch.size() : mark->row;
    if (begin < end) visit(std::exchange(begin, end), end);
    if (mark == last) return;
    if (mark + 1 == last || mark[1].row > end) advance(mark->watermark);
  }
}

// These two have no branch, so that the vector instructions of any processor can do them. They may
// return false for times before 1970.
/// Whether no time is before the previous one.
bool ascend(std::span<const Timestamp> times);
/// Whether all times are from `start` up to, but not including, `end`.
bool areAllWithin(std::span<const Timestamp> times, Timestamp start, Timestamp end);

/// Returns the time of a row, or `Timestamp::min()` if the stream has no event time.
inline Timestamp timeAt(std::span<const Timestamp> times, std::size_t row) {
  return times.empty() ? Timestamp::min() : times[row];
}

}  // namespace osprey::detail
