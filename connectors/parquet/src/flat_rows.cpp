#include "flat_rows.hpp"

#include <osprey/detail/kit/schema_of.hpp>
#include <osprey/detail/values/text.hpp>

namespace osprey::detail {
namespace {

/// The one type of member that takes a column of this kind as it is.
const Schema& memberTypeFor(FlatColumn::Kind kind) {
  // clang-format off
  switch (kind) {
    case FlatColumn::Kind::Text: return schemaOf<std::string>();
    case FlatColumn::Kind::Int32: return schemaOf<std::int32_t>();
    case FlatColumn::Kind::Int64: return schemaOf<std::int64_t>();
    case FlatColumn::Kind::Double: return schemaOf<double>();
    default: return schemaOf<Timestamp>();
  }
  // clang-format on
}

/// Short text is copied with the bytes after it, and then cut. A copy of a fixed size needs no
/// call to `memcpy`, which would take longer than all the rest of the row.
[[gnu::flatten]] void setText(std::string& member, const FlatColumn& column, std::int64_t row) {
  constexpr std::size_t shortSize = 15;
  const std::string_view text = column.textAt(row);
  const char* const end = static_cast<const char*>(column.values) + column.textBytes;
  if (text.size() > shortSize || std::cmp_less(end - text.data(), shortSize)) {
    member = text;
    return;
  }
  std::destroy_at(&member);
  std::construct_at(&member, text.data(), text.data() + shortSize)->erase(text.size());
}

/// `members` has the same member of each record.
void fillMembers(FlatColumn column, std::int64_t first, RecordRange members) {
  const auto forEach = [=](auto set) {
    for (std::size_t index = 0; index < members.count; ++index)
      set(members.first + (index * members.recordBytes), first + static_cast<std::int64_t>(index));
  };
  const auto copy = [&]<class T>() {
    forEach([=](void* member, std::int64_t row) { as<T>(member) = column.at<T>(row); });
  };
  // clang-format off
  switch (column.kind) {
    case FlatColumn::Kind::Text: return forEach([=](void* member, std::int64_t row) { setText(as<std::string>(member), column, row); });
    case FlatColumn::Kind::Int32: return copy.operator()<std::int32_t>();
    case FlatColumn::Kind::Int64: return copy.operator()<std::int64_t>();
    case FlatColumn::Kind::Double: return copy.operator()<double>();
    default: forEach([=](void* member, std::int64_t row) { as<Timestamp>(member) = Timestamp{Duration{column.timeAt(row)}}; });
  }
  // clang-format on
}

}  // namespace

FlatRows::FlatRows(const ParquetFile& file, const ReadOptions& options, const Schema& schema)
    : schema_{&schema}, format_{idOfFormat(options)} {
  if (!options.renames.empty() || !options.textFields.empty() || options.timeZone) return;
  if (schema.kind != Schema::Kind::Record) {
    bindMembers(file.fields());
    return;
  }
  names_ = std::make_shared<FieldNames>();
  for (const DataType& field : file.fields()) {
    bindings_.push_back({bindings_.size()});
    names_->add(field.name);
  }
  values_.resize(bindings_.size());
}

void FlatRows::bindMembers(const std::vector<DataType>& fields) {
  for (const Schema::Child& member : schema_->children) {
    auto found = std::ranges::find(fields, member.name, &DataType::name);
    if (found == fields.end() && fields.size() == schema_->children.size())
      found = std::ranges::find_if(
          fields, [&](const DataType& field) { return sameName(field.name, member.name); });
    const auto field = static_cast<std::size_t>(found - fields.begin());
    if (found == fields.end() || std::ranges::count(bindings_, field, &Binding::field) > 0)
      return bindings_.clear();
    bindings_.push_back({.field = field, .member = &member.schema()});
  }
}

void FlatRows::use(const ParquetFile& file) {
  isUsable_ = !bindings_.empty();
  checked_.clear();
  for (Binding& binding : bindings_) {
    const std::optional<FlatColumn> column = file.column(binding.field).flat();
    binding.column = column.value_or(FlatColumn{});
    constexpr std::int64_t shortText = 16'384;
    if (binding.column.validity != nullptr || binding.column.textBytes > shortText ||
        binding.column.kind >= FlatColumn::Kind::Time)
      checked_.push_back(&binding.column);
    isUsable_ &= column && (names_ ? column->kind != FlatColumn::Kind::LocalTime
                                   : binding.member == &memberTypeFor(column->kind));
  }
}

std::int64_t FlatRows::countFlat(std::int64_t first, std::int64_t most) const {
  if (!isUsable_) return 0;
  constexpr std::size_t mostTextBytes = 1U << 20U;
  std::size_t textBytes = 0;
  for (std::int64_t count = 0; !checked_.empty() && count < most; ++count) {
    for (const FlatColumn* column : checked_) {
      if (!column->isPlain(first + count)) return count;
      if (column->kind == FlatColumn::Kind::Text) textBytes += column->textAt(first + count).size();
    }
    if (textBytes >= mostTextBytes) return count + 1;
  }
  return most;
}

void FlatRows::fill(std::int64_t first, RecordRange records) {
  if (names_) {
    for (Record& record : std::span{&as<Record>(records.first), records.count})
      fillRecord(first++, record);
    return;
  }
  for (std::size_t index = 0; const Binding& binding : bindings_) {
    char* const member = static_cast<char*>(schema_->emplace(records.first, index++));
    fillMembers(binding.column, first, {member, records.recordBytes, records.count});
  }
}

void FlatRows::fillRecord(std::int64_t row, Record& record) {
  using Kind = Value::Kind;
  for (const Binding& binding : bindings_) {
    const FlatColumn& column = binding.column;
    Value& value = values_[binding.field];
    // clang-format off
    switch (column.kind) {
      case FlatColumn::Kind::Text: value = Value::ofText(Kind::String, column.textAt(row), format_); break;
      case FlatColumn::Kind::Int32: value = Value::ofInteger(Kind::Integer, column.at<std::int32_t>(row)); break;
      case FlatColumn::Kind::Int64: value = Value::ofInteger(Kind::Integer, column.at<std::int64_t>(row)); break;
      case FlatColumn::Kind::Double: value = Value::ofReal(column.at<double>(row)); break;
      default: value = Value::ofInteger(Kind::Time, column.timeAt(row));
    }
    // clang-format on
  }
  builder_.build(record, names_, values_);
}

}  // namespace osprey::detail
