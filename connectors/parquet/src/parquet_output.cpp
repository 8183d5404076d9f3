#include "parquet_output.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>

#include <osprey/config/error.hpp>

#include "arrow_types.hpp"

namespace osprey::detail {
namespace {

template <class Builder>
Builder& builderAs(arrow::ArrayBuilder& builder) {
  return static_cast<Builder&>(
      builder);  // NOLINT(*-static-cast-downcast): its type says what it is
}

template <class Type>
arrow::Status appendAs(arrow::ArrayBuilder& builder, auto number) {
  return builderAs<arrow::NumericBuilder<Type>>(builder).Append(static_cast<Type::c_type>(number));
}

arrow::Status appendInteger(arrow::ArrayBuilder& builder, Int128 number, const DataType& type) {
  using namespace arrow;  // NOLINT(google-build-using-namespace)
  // clang-format off
  switch (type.kind) {
    case DataKind::Bool: return builderAs<BooleanBuilder>(builder).Append(number != 0);
    case DataKind::Decimal: return builderAs<Decimal128Builder>(builder).Append(Decimal128{static_cast<std::int64_t>(number >> 64), static_cast<std::uint64_t>(number)});
    case DataKind::Date: return appendAs<Date32Type>(builder, number);
    case DataKind::Time: case DataKind::LocalTime: return appendAs<TimestampType>(builder, number);
    case DataKind::TimeOfDay: return type.tick > 1000 ? appendAs<Time32Type>(builder, number) : appendAs<Time64Type>(builder, number);
    case DataKind::Duration: return appendAs<DurationType>(builder, number);
    default: break;
  }
  switch (type.bits) {
    case 8: return type.isSigned ? appendAs<Int8Type>(builder, number) : appendAs<UInt8Type>(builder, number);
    case 16: return type.isSigned ? appendAs<Int16Type>(builder, number) : appendAs<UInt16Type>(builder, number);
    case 32: return type.isSigned ? appendAs<Int32Type>(builder, number) : appendAs<UInt32Type>(builder, number);
    default: return type.isSigned ? appendAs<Int64Type>(builder, number) : appendAs<UInt64Type>(builder, number);
  }
  // clang-format on
}

}  // namespace

arrow::Compression::type codecNamed(const std::string& name) {
  using Codec = arrow::Compression;
  const std::map<std::string, Codec::type> codecs{
      {"zstd", Codec::ZSTD}, {"snappy", Codec::SNAPPY}, {"gzip", Codec::GZIP},
      {"lz4", Codec::LZ4},   {"brotli", Codec::BROTLI}, {"none", Codec::UNCOMPRESSED}};
  for (const auto& [known, codec] : codecs) {
    if (equalsIgnoreCase(name, known) && arrow::util::Codec::IsAvailable(codec)) return codec;
  }
  throw UsageError{
      fmt::format("{} is no compression: there are zstd, snappy, gzip, lz4, brotli and none",
                  quoteForMessage(name))};
}

ParquetOutput::ParquetOutput(const std::string& path, std::string output, DataType type,
                             arrow::Compression::type codec)
    : output_{std::move(output)}, type_{std::move(type)} {
  for (DataType& column : type_.children) makeWritable(column);
  // Other programs refuse a file with no columns.
  if (type_.children.empty()) type_.children.push_back({.name = "empty"});
  const std::shared_ptr<arrow::DataType> row = arrowFieldOf(type_)->type();
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  rows_ = checked(arrow::MakeBuilder(row, pool));
  stream_ = checked(arrow::io::FileOutputStream::Open(path));
  parquet::WriterProperties::Builder pages;
  pages.memory_pool(pool)->compression(codec)->enable_page_checksum();
  writer_ = checked(parquet::arrow::FileWriter::Open(
      *arrow::schema(row->fields()), pool, stream_, pages.build(),
      parquet::ArrowWriterProperties::Builder{}.store_schema()->build()));
}

void ParquetOutput::add(const Datum& row) {
  constexpr std::int64_t rowsInGroup = 1 << 17U;
  constexpr std::size_t bytesInGroup = 64U << 20U;
  try {
    append(*rows_, row, type_);
  } catch (const DecodeError& error) {
    throw Error{fmt::format("cannot write '{}': {}", output_, error.describe())};
  }
  bytes_ += 8 * std::max<std::size_t>(row.length, type_.children.size());
  if (rows_->length() >= rowsInGroup || bytes_ >= bytesInGroup) writeRowGroup();
}

void ParquetOutput::append(arrow::ArrayBuilder& builder, const Datum& datum, const DataType& type) {
  if (datum.isNull()) {
    if (!type.nullable) throw DecodeError{"is null, which its type does not allow"};
    return check(builder.AppendNull());
  }
  if (type.kind < DataKind::List) return appendScalar(builder, datum, type);
  if (type.kind == DataKind::Struct) return appendFields(builder, datum, type);
  if (type.kind == DataKind::Map ? !datum.hasMembers() : datum.kind != DataKind::List)
    throw DecodeError{"does not fit the type {}", toText(type)};
  if (type.kind == DataKind::List) {
    auto& list = builderAs<arrow::ListBuilder>(builder);
    check(list.Append());
    for (const Datum& item : datum) append(*list.value_builder(), item, type.children[0]);
    return;
  }
  auto& map = builderAs<arrow::MapBuilder>(builder);
  check(map.Append());
  for (const Datum& item : datum) {
    append(*map.key_builder(), {.kind = DataKind::Text, .text = item.name}, type.children[0]);
    append(*map.item_builder(), item, type.children[1]);
  }
}

void ParquetOutput::appendScalar(arrow::ArrayBuilder& builder, const Datum& datum,
                                 const DataType& type) {
  if (type.kind == DataKind::Text || type.kind == DataKind::Bytes) {
    const std::string_view text = converter_.toText(datum, type);
    bytes_ += text.size();
    check(builderAs<arrow::BinaryBuilder>(builder).Append(text));
  } else if (type.kind == DataKind::Float) {
    check(appendAs<arrow::FloatType>(builder, DatumConverter::toReal(datum, type)));
  } else if (type.kind == DataKind::Double) {
    check(appendAs<arrow::DoubleType>(builder, DatumConverter::toReal(datum, type)));
  } else if (type.kind == DataKind::Null) {
    throw DecodeError{"is not null, which its type requires"};
  } else {
    check(appendInteger(builder, converter_.toInteger(datum, type), type));
  }
}

void ParquetOutput::appendFields(arrow::ArrayBuilder& builder, const Datum& datum,
                                 const DataType& type) {
  const Members members = membersForFields(datum, type.children.size(), [&](std::size_t index) {
    return std::string_view{type.children[index].name};
  });
  check(builderAs<arrow::StructBuilder>(builder).Append());
  const Datum missing;
  for (int index = 0; const DataType& field : type.children) {
    const Datum* const member = members[index];
    withinField(field.name, [&] {
      append(*builder.child(index), member != nullptr ? *member : missing, field);
    });
    ++index;
  }
}

void ParquetOutput::writeRowGroup() {
  const auto batch = checked(arrow::RecordBatch::FromStructArray(checked(rows_->Finish())));
  check(writer_->NewRowGroup());
  for (const auto& column : batch->columns()) check(writer_->WriteColumnChunk(*column));
  bytes_ = 0;
}

void ParquetOutput::finish(Disk& disk, const std::string& run) {
  if (rows_->length() > 0) writeRowGroup();
  if (!run.empty()) check(writer_->AddKeyValueMetadata(arrow::key_value_metadata({runKey}, {run})));
  check(writer_->Close());
  checkWrite(output_, disk.sync(stream_->file_descriptor()));
  check(stream_->Close());
}

void ParquetOutput::check(const arrow::Status& status) const {
  if (!status.ok()) [[unlikely]]
    throw Error{fmt::format("cannot write '{}': {}", output_, status.ToString())};
}

}  // namespace osprey::detail
