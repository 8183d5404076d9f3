#include "state/row_buffer.hpp"

#include <boost/endian/conversion.hpp>

namespace osprey::detail {
namespace {

/// A row's id, with a number that decides most comparisons.
struct SortKey {
  std::uint64_t head;
  std::string_view id;

  /// Of two equal ids, the one that was added first comes first.
  bool operator<(const SortKey& other) const {
    if (head != other.head) return head < other.head;
    const int order = id.compare(other.id);
    return order < 0 || (order == 0 && id.data() < other.id.data());
  }
};

/// Sets each head to the first eight bytes after those that all the ids have in common.
void setHeads(std::vector<SortKey>& keys) {
  std::string_view common = keys.empty() ? "" : keys.front().id;
  for (const SortKey& key : keys)
    common = {common.begin(), std::ranges::mismatch(common, key.id).in1};
  for (SortKey& key : keys) {
    key.id.copy(reinterpret_cast<char*>(&key.head), sizeof key.head, common.size());
    boost::endian::big_to_native_inplace(key.head);
  }
}

}  // namespace

void appendRow(std::string& bytes, const StateRow& row) {
  Writer writer{bytes};
  for (const std::string_view part : {row.id, row.value}) {
    writer.writeSize(part.size());
    writer.writeBytes(part);
  }
}

StateRow readRow(Reader& reader, std::size_t group) {
  const std::string_view id = reader.readBytes(reader.readSize());
  return {group, id, reader.readBytes(reader.readSize())};
}

void RowBuffer::add(const StateRow& row) {
  if (row.group >= groups_.size()) groups_.resize(row.group + 1);
  std::string& rows = groups_[row.group];
  bytes_ -= rows.size();
  appendRow(rows, row);
  bytes_ += rows.size();
}

void RowBuffer::clear() {
  for (std::string& rows : groups_) rows.clear();
  bytes_ = 0;
}

void RowBuffer::forEachSorted(const VisitRow& visit) const {
  std::vector<SortKey> keys;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const std::string_view rows = groups_[group];
    keys.clear();
    for (Reader reader{rows}; reader.remaining() > 0;)
      keys.push_back({0, readRow(reader, group).id});
    setHeads(keys);
    std::ranges::sort(keys, std::less{});
    for (auto key = keys.begin(); key != keys.end(); ++key) {
      const std::string_view id = key->id;
      if (key + 1 != keys.end() && key[1].head == key->head && key[1].id == id) continue;
      Reader rest{rows.substr(id.data() + id.size() - rows.data())};
      visit({group, id, rest.readBytes(rest.readSize())});
    }
  }
}

}  // namespace osprey::detail
