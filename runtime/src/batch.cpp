#include <algorithm>
#include <cstring>
#include <new>
#include <osprey/runtime/batch.hpp>
#include <utility>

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
void readColumn(Reader& reader, std::vector<T>& column) {
  const std::string_view bytes = reader.readBytes(reader.readSize());
  column.resize(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(column.data()), column.size() * sizeof(T));
}

}  // namespace

Batch::~Batch() {
  clear();
  ::operator delete(data_, std::align_val_t{type_->alignment});
}

void Batch::clear() noexcept {
  if (type_->destroy != nullptr) type_->destroy(data_, size_);
  size_ = 0;
  heapBytes_ = 0;
  times.clear();
  marks.clear();
}

void Batch::swap(Batch& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  std::swap(heapBytes_, other.heapBytes_);
  times.swap(other.times);
  marks.swap(other.marks);
  std::swap(split, other.split);
}

void Batch::reserve(std::size_t capacity) {
  if (capacity <= capacity_) return;
  // Holds the new buffer until the move has succeeded, and the old one after.
  Batch spare{*type_};
  spare.data_ = static_cast<std::byte*>(
      ::operator new(capacity * type_->size, std::align_val_t{type_->alignment}));
  moveRecords(*type_, data_, size_, spare.data_);
  std::swap(data_, spare.data_);
  spare.size_ = size_;
  capacity_ = capacity;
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
  times = other.times;
  marks = other.marks;
  split = other.split;
}

void Batch::appendRow(Batch& other, std::size_t row) {
  if (size_ == capacity_) reserve((2 * size_) + 1);
  moveRecords(*type_, other.at(row), 1, at(size_));
  ++size_;
  if (!other.times.empty()) times.push_back(other.times[row]);
}

void Batch::decodeRecord(Reader& reader) {
  if (size_ == capacity_) reserve((2 * size_) + 1);
  type_->decode(reader, at(size_));
  ++size_;
}

void Batch::encode(Writer& writer) const {
  writer.writeSize(split);
  writeColumn<Timestamp>(writer, times);
  writeColumn<Mark>(writer, marks);
  writer.writeSize(size_);
  if (type_->bitwise) {
    return writer.writeBytes({reinterpret_cast<const char*>(data_), size_ * type_->size});
  }
  for (std::size_t row = 0; row < size_; ++row) encodeRecord(row, writer);
}

void Batch::decode(Reader& reader) {
  clear();
  split = reader.readSize();
  readColumn(reader, times);
  readColumn(reader, marks);
  const std::size_t rows = reader.readSize();
  reserve(rows);
  if (type_->bitwise) {
    const std::string_view bytes = reader.readBytes(rows * type_->size);
    bytes.copy(reinterpret_cast<char*>(data_), bytes.size());
    size_ = rows;
  }
  while (size_ < rows) decodeRecord(reader);
}

void Batch::takeRows(Batch& other, std::size_t begin, std::size_t end) {
  clear();
  reserve(end - begin);
  moveRecords(*type_, other.at(begin), end - begin, data_);
  size_ = end - begin;
  // A batch does not know which rows own the heap, so each is charged an even share.
  heapBytes_ = size_ == 0 ? 0 : other.heapBytes_ / other.size_ * size_;
  split = other.split;
  if (!other.times.empty()) times.assign(other.times.data() + begin, other.times.data() + end);
  for (const Mark& mark : other.marks) {
    const std::size_t row = std::clamp(mark.row, begin, end) - begin;
    if (!marks.empty() && marks.back().row == row) marks.pop_back();
    marks.push_back({row, mark.watermark});
  }
}

}  // namespace osprey::detail
