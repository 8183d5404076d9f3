#include <osprey/detail/core/key_group.hpp>

namespace osprey::detail {

void RowsByOwner::assign(std::span<const std::uint8_t> groups, std::size_t tasks) {
  rows_.resize(tasks * mostRows);
  ends_.resize(tasks);
  for (std::size_t task = 0; task < tasks; ++task) ends_[task] = &rows_[task * mostRows];
  for (std::uint16_t row = 0; const std::uint8_t group : groups)
    *ends_[ownerOf(group, tasks)]++ = row++;
}

}  // namespace osprey::detail
