// The aggregator behind YAML's `aggregate`. It chooses at run time how to add and compare, by a
// measure's function and by what a field's value means.
#pragma once

#include "measure_sketches.hpp"

namespace osprey::detail::builtin {

/// The accumulator of one measure for one key and window. Each function uses only some of the
/// members. Checkpoints hold it in this form.
struct Running {
  FieldValue value{};
  std::uint64_t count = 0;
  Timestamp time{};
  DistinctSet<std::string> seen{};
  /// The meaning of `value`, or the sum. A sum keeps its integers and its other numbers apart.
  Meaning meaning{};
  /// It is 0 if the first release has saved it. That kept a sum in `value`, and had other keys.
  std::uint8_t version = 0;
  /// It has one element, for the functions that need one.
  std::vector<Sketch> sketch{};
};
OSPREY_FIELDS(Running, value, count, time, seen, meaning, version, sketch);

/// Computes several measures at once. All but `Count` skip a value that is null or missing.
class Measures {
 public:
  /// The measures of `KeySpelling` come last, and have an accumulator only once they need one.
  using Accumulator = std::vector<Running>;

  /// `defaults` are the options for reading a field whose source has set none.
  Measures(const std::string& operatorName, std::vector<Measure> measures,
           const ValueFormat& defaults);

  /// Throws `DecodeError` if a measure cannot use the record. `add` throws `Error` for the same.
  void check(const Record& record) { readInputs(record); }

  [[nodiscard]] Accumulator create() const;
  void add(Accumulator& all, const Record& record, Timestamp time);
  void merge(Accumulator& all, Accumulator&& others) const;
  /// Gives a field for each measure, in their order.
  [[nodiscard]] Record result(const Accumulator& all) const;

  /// Whether bad records are skipped or diverted. Text then never competes with a number.
  std::shared_ptr<bool> toleratesText = std::make_shared<bool>(false);

 private:
  /// A field that some of the measures use. It is read once for all of them.
  struct Input {
    FieldFinder find;
    ValueReader reader;
    /// The first measure that adds the values, and the first that compares them.
    std::optional<std::size_t> addedBy{};
    std::optional<std::size_t> comparedBy{};
    const Value* value = nullptr;
    Meaning meaning{};
  };

  void readInputs(const Record& record);
  [[nodiscard]] DecodeError faultOf(const Input& input, std::string_view cause) const;
  void addExtreme(const Measure& measure, Running& into, const Value& value,
                  const Meaning& meaning) const;
  void addSpellings(Accumulator& all) const;
  void upgrade(Accumulator& all) const;

  std::vector<Measure> measures_;
  std::size_t ownMeasures_;  // those before the first `KeySpelling`
  SharedNames names_ = std::make_shared<FieldNames>();
  std::vector<Input> inputs_;
  std::vector<std::size_t> inputOf_;  // by measure
  std::string key_;
  std::string scratch_;
};

}  // namespace osprey::detail::builtin
