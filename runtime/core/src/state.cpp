#include <algorithm>
#include <numeric>
#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/core/state.hpp>

namespace osprey::detail {

std::uint64_t SortedRun::size() const { return std::reduce(groupBytes.begin(), groupBytes.end()); }

SortedRun SortedRun::ofGroups(std::size_t first, std::size_t end) const {
  const auto at = [&](std::size_t group) {
    const std::size_t index = std::clamp(group, firstGroup, firstGroup + groupBytes.size());
    return groupBytes.begin() + static_cast<std::ptrdiff_t>(index - firstGroup);
  };
  SortedRun part{path, offset + std::reduce(groupBytes.begin(), at(first)),
                 std::max(first, firstGroup), std::vector<std::uint64_t>(at(first), at(end))};
  if (path.empty()) part.bytes = bytes.substr(std::exchange(part.offset, 0), part.size());
  return part;
}

std::span<std::string> TaskState::add(const TableSpec& spec) {
  const auto found = std::ranges::find(tables, spec.name, &SavedTable::name);
  if (found != tables.end()) return found->pieces;
  const std::size_t pieces = spec.scope == Scope::KeyGroup ? keyGroups : 1;
  tables.push_back({std::string{spec.name}, spec.key == nullptr ? "" : toText(*spec.key),
                    toText(*spec.value),
                    std::vector<std::string>(spec.rowsOf.empty() ? pieces : 0)});
  return tables.back().pieces;
}

std::size_t TaskState::bytes() const {
  std::size_t total = 0;
  for (const SavedTable& table : tables) {
    for (const std::string& piece : table.pieces) total += piece.size();
  }
  return total;
}

const SavedTable* TaskState::find(std::string_view name) const {
  const auto found = std::ranges::find(tables, name, &SavedTable::name);
  return found == tables.end() ? nullptr : &*found;
}

bool StateSpec::hasRows() const {
  return !unsavable.empty() ||
         std::ranges::any_of(tables, [](const TableSpec& table) { return !table.rowsOf.empty(); });
}

TableReader::TableReader(const SavedTable* table) {
  if (table != nullptr) pieces_ = table->pieces;
}

Reader* TableReader::next() {
  for (; reader_.remaining() == 0; pieces_ = pieces_.subspan(1)) {
    if (pieces_.empty()) return nullptr;
    reader_ = Reader{pieces_.front()};
  }
  return &reader_;
}

}  // namespace osprey::detail
