// Collects rows in any order, and gives them back sorted.
#pragma once

#include <functional>
#include <osprey/detail/state/row.hpp>

namespace osprey::detail {

/// The row is valid only during the call.
using VisitRow = std::function<void(const StateRow&)>;

/// Appends the row's id and value, each after its length.
void appendRow(std::string& bytes, const StateRow& row);
/// Reads what `appendRow` wrote.
StateRow readRow(Reader& reader, std::size_t group);

class RowBuffer {
 public:
  void add(const StateRow& row) {
    bytes_ += static_cast<char>(row.group);
    appendRow(bytes_, row);
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  void clear() { bytes_.clear(); }

  /// Visits the rows in the order in which they were added.
  void forEach(const VisitRow& visit) const;
  /// Visits the rows by group and id. Of several with the same id, it visits only the last.
  void forEachSorted(const VisitRow& visit) const;

 private:
  std::string bytes_;
};

}  // namespace osprey::detail
