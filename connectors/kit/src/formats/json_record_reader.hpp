// Makes a `Record` of a JSON object. Each value keeps its text.
#pragma once

#include <deque>
#include <osprey/detail/dsl/fields/nested.hpp>
#include <osprey/detail/kit/local_times.hpp>
#include <osprey/detail/kit/read_options.hpp>

namespace osprey::detail {

class JsonRecordReader {
 public:
  /// The arguments must outlive it.
  JsonRecordReader(const ReadOptions& options, PreviousTimes& previous);

  /// `isWhole` says that the object is the whole record, so that `rename` and `usedFields` apply.
  /// `mayBeBadUtf8` says that its text has not been found valid. Throws `DecodeError`.
  void read(const JsonToken& object, Record& record, bool isWhole, bool mayBeBadUtf8);

 private:
  bool readUsed(const JsonToken& object, Record& record);
  void findUsed(const JsonToken& key, const JsonToken& value, std::string_view rest,
                std::size_t field);
  void findWithin(const JsonToken& object, std::string_view rest, std::size_t field);
  void readAll(const JsonToken& object, Record& record, bool isWhole);
  void check(const JsonToken& value, std::string_view name) const;
  [[nodiscard]] bool mayBeUsed(std::string_view name) const;
  void keepAsText(Record& record) const;

  const ReadOptions* options_;
  PreviousTimes* previous_;
  FormatId format_;
  LocalTimeMarker localTimes_;
  bool mayBeBadUtf8_ = false;
  RecordBuilder builder_;
  std::vector<Value> values_;

  SharedNames usedNames_;  // null unless only these are read
  std::array<bool, 256> startsUsedName_{};
  std::vector<const JsonToken*> found_;
  bool isUnclear_ = false;

  std::vector<std::string_view> names_;
  std::deque<std::string> unescapedNames_;
  FieldNamesCache cache_;
};

}  // namespace osprey::detail
