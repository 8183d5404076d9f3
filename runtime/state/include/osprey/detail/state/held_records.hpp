// The tables in which a checkpoint keeps the records that are held back for an operator.
#pragma once

#include <osprey/detail/core/operator.hpp>
#include <osprey/detail/state/row.hpp>

namespace osprey::detail {

/// An entry holds the record's time and its arrival number, both written as sizes, and then the
/// record.
class HeldRecords {
 public:
  /// `inputs` must outlive it.
  HeldRecords(std::string_view name, const Inputs& inputs, std::size_t input)
      : name_{name}, inputs_{&inputs}, input_{input} {}

  void declare(StateSpec& state) const;
  /// Whether the records are kept in rows. Otherwise `saver` and `restore` keep them in pieces.
  [[nodiscard]] bool isInRows() const;
  [[nodiscard]] TableId table() const { return tableIdOf(name_); }

  static void write(Writer& entry, const Batch& batch, std::size_t row, std::uint64_t arrival);
  /// Adds the entry's record to the batch, and gives the number of its arrival.
  static std::uint64_t read(Reader& entry, Batch& batch);

  using Put = std::function<void(const Batch& batch, std::size_t row, std::uint64_t arrival)>;
  /// Returns a function that saves one record. It is valid as long as `state` is.
  [[nodiscard]] Put saver(TaskState& state) const;
  /// Adds the saved records to `batch`, and gives the number of each one's arrival.
  std::vector<std::uint64_t> restore(const TaskState& state, Batch& batch) const;

 private:
  [[nodiscard]] TableSpec spec() const;

  std::string_view name_;
  const Inputs* inputs_;
  std::size_t input_;
};

/// The id of a held record's row. Ids sort by time. `writer` keeps apart the records of tasks that
/// have used the same arrival number.
std::string heldRowId(Timestamp time, std::uint64_t arrival, std::uint32_t writer);

inline HeldRecords heldForTimeOrder(const Inputs& inputs, std::size_t input) {
  return {input == 0 ? "held" : "heldOther", inputs, input};
}

inline HeldRecords heldForBroadcast(const Inputs& inputs) {
  return {"heldForBroadcast", inputs, 0};
}

}  // namespace osprey::detail
