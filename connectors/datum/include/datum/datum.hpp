// A typed value on its way between a record and Avro, Protobuf, Parquet or a Debezium event. Each
// format converts only to and from this, so all of them match fields and convert values alike.
#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <osprey/detail/kit/within_field.hpp>
#include <osprey/kit/decode_error.hpp>

#include "datum/data_type.hpp"

namespace osprey::detail {

/// One value in a `DatumTree`. Its children follow it in memory.
struct Datum {
  DataKind kind = DataKind::Null;
  /// The value has no declared type, and only its text says what it is. So is a number in JSON.
  bool isLiteral = false;
  /// The text is from a `std::string`, so a field of bytes takes it as it is, and not as base64.
  bool mayBeBytes = false;
  /// How its text is to be read, and the type that its source has declared.
  FormatId format = 0;
  /// How many values it consists of, with itself.
  std::uint32_t length = 1;
  double real = 0;
  /// Also holds a `Bool`, and the nanoseconds of a date, a time or a duration.
  Int128 integer = 0;
  /// Also holds `Bytes`, and a `Decimal` as a JSON number.
  std::string_view text{};
  /// Its name in a struct, or its key in a map.
  std::string_view name{};
  /// Another name that the field has had.
  std::string_view alias{};

  class Iterator {
   public:
    explicit Iterator(const Datum* at) : at_{at} {}
    const Datum& operator*() const { return *at_; }
    void operator++() { at_ += at_->length; }
    bool operator==(const Iterator&) const = default;

   private:
    const Datum* at_;
  };

  /// These two go through its children.
  [[nodiscard]] Iterator begin() const { return Iterator{this + 1}; }
  [[nodiscard]] Iterator end() const { return Iterator{this + length}; }
  [[nodiscard]] std::size_t size() const;
  /// Returns null unless a child has exactly this name.
  [[nodiscard]] const Datum* find(std::string_view wanted) const;

  [[nodiscard]] bool isNull() const { return kind == DataKind::Null; }
  [[nodiscard]] bool isScalar() const { return kind < DataKind::List; }
  [[nodiscard]] bool hasMembers() const { return kind > DataKind::List; }
};

/// Holds one value at a time, and reuses its memory for the next.
class DatumTree {
 public:
  /// A few bytes of input can stand for any number of values, so one record has these limits.
  static constexpr std::size_t mostValues = 1'000'000;
  static constexpr std::size_t mostBytes = std::size_t{256} << 20U;

  /// Makes a tree for output, which has no limits.
  DatumTree() = default;
  /// Makes a tree for input. `add` and `addParent` throw `DecodeError` past the limits.
  explicit DatumTree(std::size_t maxDepth) : maxDepth_{maxDepth} {}

  void clear() {
    values_.clear();
    texts_.clear();
    depth_ = bytes_ = ignored_ = 0;
  }

  /// Its texts must stay valid until `clear`.
  void add(const Datum& datum) {
    bytes_ += datum.name.size() + datum.text.size();
    if (maxDepth_ && (values_.size() + ignored_ >= mostValues || bytes_ > mostBytes)) refuseSize();
    values_.push_back(datum);
  }
  /// Adds a list, a map or a struct, whose children `addChildren` adds.
  template <class AddChildren>
  void addParent(const Datum& parent, AddChildren addChildren) {
    if (depth_++ == maxDepth_) refuseDepth();
    const std::size_t index = values_.size();
    add(parent);
    addChildren();
    values_[index].length = static_cast<std::uint32_t>(values_.size() - index);
    --depth_;
  }
  /// Returns a copy of the text that is valid until `clear`.
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  /// The index that the next value gets. References do not survive an `add`, and indices do.
  [[nodiscard]] std::size_t size() const { return values_.size(); }
  void truncate(std::size_t size) { values_.resize(size); }
  /// As `truncate`, but the values still count toward the limit, since they took time to read.
  void ignoreFrom(std::size_t size) {
    ignored_ += values_.size() - size;
    truncate(size);
  }
  Datum& operator[](std::size_t index) { return values_[index]; }
  [[nodiscard]] const Datum& root() const { return values_.front(); }

 private:
  [[noreturn]] static void refuseSize();
  [[noreturn]] void refuseDepth() const;

  std::optional<std::size_t> maxDepth_;
  std::vector<Datum> values_;
  std::deque<std::string> texts_;
  std::size_t depth_ = 0;
  std::size_t bytes_ = 0;
  std::size_t ignored_ = 0;
};

/// Returns `_0`, `_1` and so on. These name the parts of a tuple and the alternatives of a variant.
std::string positionalName(std::size_t index);
/// Returns what a container, a tuple, a variant or a struct is written as.
DataKind kindOfComposite(const Schema& schema);
/// Replaces all but ASCII letters and digits with `_`, and puts one before a leading digit.
std::string identifierOf(std::string_view name);

using Members = boost::container::small_vector<const Datum*, 16>;

/// Returns the member of `object` for each of `count` fields, or null if it has none. Names match
/// exactly, or else by `sameName` or `identifierOf`. Throws `DecodeError` if `object` is not a
/// struct or a map, or if a member that is not null has no field, since it would be lost.
Members membersForFields(const Datum& object, std::size_t count,
                         const std::function<std::string_view(std::size_t)>& nameOfField);

}  // namespace osprey::detail
