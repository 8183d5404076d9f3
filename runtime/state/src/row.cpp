#include <bit>
#include <osprey/detail/state/row.hpp>

namespace osprey::detail {
namespace {

std::size_t withLength(std::size_t bytes) { return bytes + ((std::bit_width(bytes | 1U) + 6) / 7); }

}  // namespace

std::string_view StateRow::key() const {
  if (!value.starts_with('\0')) return id.substr(2 + nameSpace().size());
  Reader reader{value.substr(1)};
  return reader.readBytes(reader.readSize());
}

std::size_t StateRow::size() const { return withLength(id.size()) + withLength(value.size()); }

std::string idPrefixOf(TableId table, std::string_view nameSpace) {
  return std::string{static_cast<char>(table), static_cast<char>(nameSpace.size())} += nameSpace;
}

void RowWriter::start(std::string_view idPrefix) {
  id_.clear();
  id_ += idPrefix;
  value_.clear();
  exactKeyBytes_ = 0;
}

void RowWriter::setExactKey(std::string_view bytes) {
  if (bytes == row().key()) return;
  startEntry(0).writeBytes(bytes);
  endEntry();
  exactKeyBytes_ = value_.size();
}

Writer RowWriter::startEntry(TableId table) {
  value_ += static_cast<char>(table);
  value_ += '\0';  // room for the length, which nearly always takes one byte
  entryStart_ = value_.size();
  return Writer{value_};
}

void RowWriter::endEntry() {
  std::string length;
  Writer{length}.writeSize(value_.size() - entryStart_);
  value_[entryStart_ - 1] = length.front();
  if (length.size() > 1) value_.insert(entryStart_, length, 1);
}

}  // namespace osprey::detail
