#include <algorithm>
#include <cstring>
#include <new>
#include <osprey/detail/core/batch.hpp>
#include <osprey/detail/core/flush_flag.hpp>

namespace osprey::detail {
namespace {

void moveRecords(const RecordType& type, std::byte* from, std::size_t count, std::byte* to) {
  if (count == 0) return;
  if (type.move != nullptr) {
    type.move(from, count, to);
  } else {
    std::memcpy(to, from, count * type.size);
  }
}

template <class T>
void writeColumn(Writer& writer, std::span<const T> column) {
  writer.writeSize(column.size_bytes());
  writer.writeBytes({reinterpret_cast<const char*>(column.data()), column.size_bytes()});
}

template <class T>
void copyColumn(std::string_view bytes, T* to) {
  bytes.copy(reinterpret_cast<char*>(to), bytes.size());
}

/// Buffers start at a cache line, so that those of two tasks share none.
std::align_val_t alignmentOf(const RecordType& type) {
  return std::align_val_t{std::max(type.alignment, cacheLine)};
}

/// The top bit of the difference of two of these says which is less, if neither has that bit set.
std::uint64_t ticksOf(Timestamp time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

/// Calls `loop`, compiled for AVX2 if the processor has that.
template <class Loop>
bool withWideVectors(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return [&]() __attribute__((target("avx2"), flatten)) { return loop(); }();
#endif
  return loop();
}

}  // namespace

bool ascend(std::span<const Timestamp> times) {
  return withWideVectors([times] {
    std::uint64_t signs = times.empty() ? 0 : ticksOf(times.front());
    for (std::size_t row = 1; row < times.size(); ++row)
      signs |= ticksOf(times[row]) | (ticksOf(times[row]) - ticksOf(times[row - 1]));
    return static_cast<std::int64_t>(signs) >= 0;
  });
}

bool areAllWithin(std::span<const Timestamp> times, Timestamp start, Timestamp end) {
  return withWideVectors([=] {
    const std::uint64_t last = ticksOf(end) - 1;
    std::uint64_t signs = ticksOf(start) | last;
    for (const Timestamp time : times)
      signs |= (ticksOf(time) - ticksOf(start)) | (last - ticksOf(time));
    return static_cast<std::int64_t>(signs) >= 0;
  });
}

Batch::~Batch() {
  clear();
  ::operator delete(data_, alignmentOf(*type_));
}

void Batch::clear() noexcept {
  if (type_->destroy != nullptr) type_->destroy(data_, size_);
  size_ = 0;
  heapBytes_ = 0;
  isShared = false;
  marks.clear();
}

void Batch::swap(Batch& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  std::swap(heapBytes_, other.heapBytes_);
  std::swap(times_, other.times_);
  std::swap(timed_, other.timed_);
  marks.swap(other.marks);
  std::swap(split, other.split);
}

void Batch::reserve(std::size_t capacity) {
  if (capacity <= capacity_) return;
  // Holds the new buffer until the move has succeeded, and the old one after.
  Batch spare{*type_};
  const std::size_t recordBytes = ((capacity * type_->size) + cacheLine - 1) & -cacheLine;
  spare.data_ = static_cast<std::byte*>(
      ::operator new(recordBytes + (capacity * sizeof(Timestamp)), alignmentOf(*type_)));
  moveRecords(*type_, data_, size_, spare.data_);
  auto* moved = reinterpret_cast<Timestamp*>(spare.data_ + recordBytes);
  std::ranges::copy(times(), moved);
  times_ = moved;
  std::swap(data_, spare.data_);
  spare.size_ = size_;
  capacity_ = capacity;
}

void Batch::copyTimes(const Batch& other, std::size_t begin) {
  timed_ = other.timed_;
  if (timed_) std::copy_n(other.times_ + begin, size_, times_);
  split = other.split;
}

void Batch::copyFrom(const Batch& other) {
  clear();
  reserve(other.size_);
  if (type_->copy != nullptr) {
    type_->copy(other.data_, other.size_, data_);
  } else if (other.size_ > 0) {
    std::memcpy(data_, other.data_, other.size_ * type_->size);
  }
  size_ = other.size_;
  heapBytes_ = other.heapBytes_;
  copyTimes(other, 0);
  marks = other.marks;
}

void Batch::appendRow(Batch& other, std::size_t row) {
  if (size_ == capacity_) reserve((2 * size_) + 1);
  moveRecords(*type_, other.at(row), 1, at(size_));
  timed_ = other.timed_;
  times_[size_++] = timeAt(other.times(), row);
}

void Batch::decodeRecord(Reader& reader, Timestamp time) {
  if (size_ == capacity_) reserve((2 * size_) + 1);
  type_->decode(reader, at(size_));
  timed_ = true;
  times_[size_++] = time;
}

void Batch::encode(Writer& writer) const {
  writer.writeSize(split);
  writer.writeSize(size_);
  writeColumn(writer, times());
  writeColumn<Mark>(writer, marks);
  if (type_->bitwise) return writeColumn<std::byte>(writer, {data_, at(size_)});
  for (std::size_t row = 0; row < size_; ++row) encodeRecord(row, writer);
}

void Batch::decode(Reader& reader) {
  const auto column = [&] { return reader.readBytes(reader.readSize()); };
  clear();
  split = reader.readSize();
  const std::size_t rows = reader.readSize();
  reserve(rows);
  const std::string_view timeBytes = column();
  timed_ = !timeBytes.empty();
  copyColumn(timeBytes, times_);
  const std::string_view markBytes = column();
  marks.resize(markBytes.size() / sizeof(Mark));
  copyColumn(markBytes, marks.data());
  if (type_->bitwise) {
    copyColumn(column(), data_);
    size_ = rows;
  }
  for (; size_ < rows; ++size_) type_->decode(reader, at(size_));
}

void Batch::takeRows(Batch& other, std::size_t begin, std::size_t end) {
  clear();
  reserve(end - begin);
  moveRecords(*type_, other.at(begin), end - begin, data_);
  size_ = end - begin;
  // A batch does not know which rows own the heap, so each is charged an even share.
  heapBytes_ = size_ == 0 ? 0 : other.heapBytes_ / other.size_ * size_;
  copyTimes(other, begin);
  for (const Mark& mark : other.marks) {
    const std::size_t row = std::clamp(mark.row, begin, end) - begin;
    if (!marks.empty() && marks.back().row == row) marks.pop_back();
    marks.push_back({row, mark.watermark});
  }
}

}  // namespace osprey::detail
