#include "row_maker.hpp"

#include <fmt/ranges.h>

#include <osprey/detail/core/log.hpp>

#include "datum/datum_text.hpp"
#include "datum/type_inference.hpp"
#include "partition_names.hpp"
#include "row_spool.hpp"

namespace osprey::detail {
namespace {

const Datum* memberNamed(const Datum& row, std::string_view name) {
  if (const Datum* exact = row.find(name)) return exact;
  for (const Datum& member : row) {
    if (sameName(member.name, name)) return &member;
  }
  return nullptr;
}

DataType* columnNamed(DataType& row, std::string_view name) {
  const auto found = std::ranges::find_if(
      row.children, [&](const DataType& each) { return sameName(each.name, name); });
  return found == row.children.end() ? nullptr : &*found;
}

}  // namespace

RowMaker::RowMaker(const ParquetWriteOptions& options, const Schema& schema)
    : options_{&options}, schema_{&schema}, type_{dataTypeOf(schema)} {
  const auto require = [&](const std::string& field) {
    if (schema.kind == Schema::Kind::Struct && columnNamed(type_, field) == nullptr)
      throw UsageError{
          fmt::format("writeParquet: the record has no field {}", quoteForMessage(field))};
  };
  for (const auto& [field, text] : options.types) {
    require(field);
    DataType& given = given_.emplace_back(parseDataType(text));
    DataType* const column = columnNamed(type_, field);
    given.name = column != nullptr ? column->name : field;
    given.isFixed = true;
    if (column != nullptr) *column = given;
  }
  for (const auto& [field, zone] : options.partitions) {
    require(field);
    ValueFormat{.timeZone = zone}.check();
  }
  std::erase_if(type_.children,
                [this](const DataType& column) { return isPartition(column.name); });
}

void RowMaker::add(const void* record,
                   const std::function<std::string&(const std::string&)>& rowsFor) {
  const Datum& whole = writer_.write(*schema_, record);
  const Datum& row = options_->partitions.empty() ? whole : withoutPartitions(whole);
  note(row);
  try {
    appendRow(rowsFor(folderOf(whole)), row);
  } catch (const DecodeError& error) {
    throw Error{fmt::format("cannot write '{}': {}", options_->path, error.describe())};
  }
}

void RowMaker::note(const Datum& row) try {
  applyGivenTypes(row);
  widen(type_, row);
} catch (const DecodeError& error) {
  throw Error{fmt::format("cannot write '{}': {}", options_->path, error.describe())};
}

void RowMaker::applyGivenTypes(const Datum& row) {
  for (const DataType& given : given_) {
    const Datum* const member = memberNamed(row, given.name);
    if (member == nullptr) continue;
    // The file is written later, when the job could no longer leave out the record.
    if (!member->isNull() && given.kind < DataKind::List)
      withinField(member->name, [&] { converter_.check(*member, given); });
    if (const DataType* column = columnNamed(type_, member->name);
        column != nullptr && column->isFixed)
      continue;
    widen(type_, row);
    DataType& column = *std::ranges::find(type_.children, member->name, &DataType::name);
    (column = given).name = member->name;
  }
}

DataType RowMaker::typeToWrite() {
  DataType type = type_;
  if (type.children.empty()) type.children = given_;
  for (const DataType& given : given_) {
    if (columnNamed(type, given.name) != nullptr || isPartition(given.name) ||
        std::exchange(hasWarned_, true))
      continue;
    logWarning(fmt::format("no record for '{}' has had the field {}, which types names",
                           options_->path, quoteForMessage(given.name)));
  }
  return type;
}

void RowMaker::restore(const DataType& earlier) {
  if (schema_->kind == Schema::Kind::Record) type_.children = earlier.children;
}

std::string RowMaker::folderOf(const Datum& row) {
  constexpr std::size_t longestName = 255;
  std::string folder;
  for (const auto& [field, zone] : options_->partitions) {
    const Datum* const member = memberNamed(row, field);
    withinField(field, [&] {
      if (member == nullptr) throw DecodeError{"the record has no such field to name its folder"};
      PartitionValue partition{std::string{member->name} + (zone ? "_date" : ""), {}};
      if (!member->isNull()) partition.value = zone ? dateOf(*member, *zone) : textOf(*member);
      const std::string name = partitionName(partition);
      if (name.size() > longestName) throw DecodeError{"is too long for the name of a folder"};
      folder += name + '/';
    });
  }
  return folder;
}

std::string RowMaker::dateOf(const Datum& time, const std::string& zone) {
  // A time that names no zone, and is not read in one, is taken to be local already.
  const bool namesNoZone = parseIsoTime(time.text) && !time.text.ends_with('Z') &&
                           time.text.find_first_of("+-", 10) == std::string_view::npos;
  const bool hasNoZone = time.kind == DataKind::Date || time.kind == DataKind::LocalTime ||
                         (namesNoZone && !formatWithId(time.format).timeZone);
  const Int128 instant =
      converter_.toNanoseconds(time, hasNoZone ? DataKind::LocalTime : DataKind::Time);
  // A far date such as 9999-12-31 stands for "never", whatever the zone.
  if (hasNoZone || instant != static_cast<std::int64_t>(instant))
    return textOf({.kind = DataKind::LocalTime, .integer = instant})
        .substr(0, sizeof "YYYY-MM-DD" - 1);
  return formatTime(toTimestamp(instant), "%Y-%m-%d", zone);
}

const Datum& RowMaker::withoutPartitions(const Datum& row) {
  tree_.clear();
  tree_.addParent(row, [&] {
    for (const Datum& member : row) {
      if (isPartition(member.name)) continue;
      for (const Datum& part : std::span{&member, member.length}) tree_.add(part);
    }
  });
  return tree_.root();
}

bool RowMaker::isPartition(std::string_view field) const {
  return std::ranges::any_of(options_->partitions, [&](const auto& level) {
    return !level.dateZone && sameName(level.field, field);
  });
}

}  // namespace osprey::detail
