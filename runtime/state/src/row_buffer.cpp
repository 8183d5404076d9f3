#include "state/row_buffer.hpp"

#include <osprey/detail/core/key_group.hpp>
#include <vector>

namespace osprey::detail {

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

void RowBuffer::forEach(const VisitRow& visit) const {
  for (Reader reader{bytes_}; reader.remaining() > 0;) {
    const auto group = static_cast<std::uint8_t>(reader.readBytes(1).front());
    visit(readRow(reader, group));
  }
}

void RowBuffer::forEachSorted(const VisitRow& visit) const {
  std::vector<std::vector<std::string_view>> ids(keyGroups);
  forEach([&](const StateRow& row) { ids[row.group].push_back(row.id); });
  for (std::size_t group = 0; group < keyGroups; ++group) {
    std::vector<std::string_view>& sorted = ids[group];
    std::ranges::sort(sorted, [](std::string_view one, std::string_view other) {
      const int order = one.compare(other);
      return order < 0 || (order == 0 && one.data() < other.data());
    });
    for (auto id = sorted.begin(); id != sorted.end(); ++id) {
      if (id + 1 != sorted.end() && id[1] == *id) continue;
      Reader rest{std::string_view{bytes_}.substr(id->data() + id->size() - bytes_.data())};
      visit({group, *id, rest.readBytes(rest.readSize())});
    }
  }
}

}  // namespace osprey::detail
