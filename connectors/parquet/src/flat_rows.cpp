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
  for (Binding& binding : bindings_) {
    const std::optional<FlatColumn> column = file.column(binding.field).flat();
    binding.column = column.value_or(FlatColumn{});
    isUsable_ &= column && (names_ ? column->kind != FlatColumn::Kind::LocalTime
                                   : binding.member == &memberTypeFor(column->kind));
  }
}

bool FlatRows::fillStruct(std::int64_t row, void* record) {
  char* const start = static_cast<char*>(record);
  if (!hasOffsets_) [[unlikely]] {
    for (std::size_t index = 0; Binding & binding : bindings_)
      binding.offset = static_cast<char*>(schema_->emplace(record, index++)) - start;
    hasOffsets_ = true;
  }
  for (const Binding& binding : bindings_) {
    const FlatColumn& column = binding.column;
    void* const member = start + binding.offset;
    std::int64_t time = 0;
    if (column.isNull(row)) return false;
    // clang-format off
    switch (column.kind) {
      case FlatColumn::Kind::Text: as<std::string>(member).clear(); as<std::string>(member).append(column.textAt(row)); break;
      case FlatColumn::Kind::Int32: as<std::int32_t>(member) = column.at<std::int32_t>(row); break;
      case FlatColumn::Kind::Int64: as<std::int64_t>(member) = column.at<std::int64_t>(row); break;
      case FlatColumn::Kind::Double: as<double>(member) = column.at<double>(row); break;
      default:
        if (!column.timeAt(row, time)) return false;
        as<Timestamp>(member) = Timestamp{Duration{time}};
    }
    // clang-format on
  }
  return true;
}

bool FlatRows::fillRecord(std::int64_t row, void* record) {
  using Kind = Value::Kind;
  for (const Binding& binding : bindings_) {
    const FlatColumn& column = binding.column;
    Value& value = values_[binding.field];
    std::int64_t time = 0;
    if (column.isNull(row)) return false;
    // clang-format off
    switch (column.kind) {
      case FlatColumn::Kind::Text: value = Value::ofText(Kind::String, column.textAt(row), format_); break;
      case FlatColumn::Kind::Int32: value = Value::ofInteger(Kind::Integer, column.at<std::int32_t>(row)); break;
      case FlatColumn::Kind::Int64: value = Value::ofInteger(Kind::Integer, column.at<std::int64_t>(row)); break;
      case FlatColumn::Kind::Double: value = Value::ofReal(column.at<double>(row)); break;
      default:
        if (!column.timeAt(row, time)) return false;
        value = Value::ofInteger(Kind::Time, time);
    }
    // clang-format on
  }
  builder_.build(as<Record>(record), names_, values_);
  return true;
}

}  // namespace osprey::detail
