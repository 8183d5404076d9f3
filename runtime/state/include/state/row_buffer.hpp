// Collects rows in any order, and gives them back sorted.
#pragma once

#include <functional>
#include <osprey/detail/state/row.hpp>
#include <vector>

namespace osprey::detail {

/// The row is valid only during the call.
using VisitRow = std::function<void(const StateRow&)>;

/// Appends the row's id and value, each after its length.
void appendRow(std::string& bytes, const StateRow& row);
/// Reads what `appendRow` wrote.
StateRow readRow(Reader& reader, std::size_t group);

class RowBuffer {
 public:
  void add(const StateRow& row);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool empty() const { return bytes_ == 0; }
  void clear();

  /// Visits the rows by group and id. Of several with the same id, it visits only the last.
  void forEachSorted(const VisitRow& visit) const;

 private:
  std::vector<std::string> groups_;  // apart, so that the rows that are sorted fit in the CPU cache
  std::size_t bytes_ = 0;
};

}  // namespace osprey::detail
