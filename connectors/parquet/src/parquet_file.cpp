#include "parquet_file.hpp"

#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <osprey/detail/values/text.hpp>

#include "arrow_types.hpp"
#include "files/listing.hpp"

namespace osprey::detail {
namespace {

constexpr std::int64_t mostBytesOfFile = std::int64_t{1} << 30U;

void addLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) addLeaves(child, leaves);
}

/// Wide rows come in smaller batches, so that a batch takes about 16 MB.
std::int64_t batchRowsFor(const parquet::FileMetaData& metadata) {
  std::int64_t widest = 1;
  for (int index = 0; index < metadata.num_row_groups(); ++index) {
    const auto group = metadata.RowGroup(index);
    widest =
        std::max(widest, group->total_byte_size() / std::max<std::int64_t>(group->num_rows(), 1));
  }
  return std::clamp<std::int64_t>((std::int64_t{16} << 20U) / widest, 1, 32768);
}

/// Whether a column is text whose first row group has a small dictionary. It is then faster to keep
/// that than to spell out each value.
bool hasFewStrings(const parquet::FileMetaData& metadata, int column) {
  constexpr std::int64_t smallDictionary = 8192;
  const parquet::ColumnDescriptor& type = *metadata.schema()->Column(column);
  if (metadata.num_row_groups() == 0 || !type.logical_type()->is_string() ||
      type.path()->ToDotVector().size() > 1)
    return false;
  const auto chunk = metadata.RowGroup(0)->ColumnChunk(column);
  const std::int64_t start = chunk->dictionary_page_offset();
  return chunk->has_dictionary_page() && start > 0 && start < chunk->data_page_offset() &&
         chunk->data_page_offset() - start <= smallDictionary;
}

}  // namespace

ParquetFile::ParquetFile(std::string path, const ValueFormat& format,
                         const std::function<bool(std::string_view)>& wanted)
    : path_{std::move(path)}, pool_{arrow::system_memory_pool(), mostBytesOfFile} {
  try {
    open();
    select(format, wanted);
  } catch (const parquet::ParquetException& error) {
    check(arrow::Status::Invalid(error.what()));
  }
}

void ParquetFile::open() {
  auto input = arrow::io::ReadableFile::Open(path_, &pool_);
  if (!input.ok()) refuseToRead(path_, input.status().message());
  parquet::ReaderProperties pages{&pool_};
  pages.enable_buffered_stream();
  pages.set_buffer_size(std::int64_t{1} << 16U);
  pages.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(*input, pages));
  const parquet::FileMetaData& metadata = *builder.raw_reader()->metadata();
  for (int index = 0; index < metadata.num_row_groups(); ++index) {
    const std::int64_t rows = metadata.RowGroup(index)->num_rows();
    if (rows < 0 || rows > std::numeric_limits<std::int32_t>::max())
      check(arrow::Status::Invalid("a row group has ", rows, " rows"));
    starts_.push_back(starts_.back() + rows);
  }
  parquet::ArrowReaderProperties arrays{false};
  arrays.set_pre_buffer(false);
  arrays.set_batch_size(batchRowsFor(metadata));
  for (int column = 0; column < metadata.num_columns(); ++column)
    arrays.set_read_dictionary(column, hasFewStrings(metadata, column));
  arrays.set_arrow_extensions_enabled(true);
  // Spark's old timestamps would overflow in nanoseconds, as 9999-12-31 does.
  arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  check(builder.memory_pool(&pool_)->properties(arrays)->Build(&file_));
}

void ParquetFile::select(const ValueFormat& format,
                         const std::function<bool(std::string_view)>& wanted) {
  for (const parquet::arrow::SchemaField& each : file_->manifest().schema_fields) {
    const std::string& name = each.field->name();
    if (!wanted(name)) continue;
    std::optional<DataType> type = dataTypeOfArrow(*each.field->type());
    if (!type) {
      refuseToRead(path_, fmt::format("its column {} has the type {}, which Osprey cannot read",
                                      quoteForMessage(name), each.field->type()->ToString()));
    }
    formats_.push_back(formatWithType(format, *type));
    fields_.emplace_back(std::move(*type)).name = name;
    addLeaves(each, leaves_);
  }
}

std::string ParquetFile::run() const {
  const auto& metadata = file_->parquet_reader()->metadata()->key_value_metadata();
  return metadata ? metadata->Get(runKey).ValueOr("") : "";
}

void ParquetFile::seek(std::uint64_t row, std::uint64_t endGroup) {
  const auto first = std::ranges::upper_bound(starts_, row) - 1;
  std::vector<int> groups;
  for (auto group = first - starts_.begin(); std::cmp_less(group, endGroup); ++group)
    groups.push_back(static_cast<int>(group));
  columns_.clear();
  loaded_ = 0;
  row_ = static_cast<std::int64_t>(row - *first);
  rowsToLoad_ = groups.empty() ? 0 : static_cast<std::int64_t>(startOf(endGroup) - *first);
  auto batches = file_->GetRecordBatchReader(groups, leaves_);
  check(batches.status());
  batches_ = std::move(*batches);
}

std::int64_t ParquetFile::load() {
  while (row_ >= loaded_) {
    if (rowsToLoad_ == 0) return 0;
    row_ -= loaded_;
    columns_.clear();
    std::shared_ptr<arrow::RecordBatch> batch;
    try {
      check(batches_->ReadNext(&batch));
    } catch (const parquet::ParquetException& error) {
      check(arrow::Status::Invalid(error.what()));
    }
    loaded_ = batch ? batch->num_rows() : 0;
    if (loaded_ == 0 || loaded_ > rowsToLoad_)
      check(arrow::Status::Invalid("it does not have the rows that its footer counts"));
    rowsToLoad_ -= loaded_;
    check(batch->ValidateFull());
    for (int index = 0; const DataType& field : fields_)
      columns_.emplace_back(batch->column(index++), field);
  }
  return loaded_ - row_;
}

void ParquetFile::addFields(DatumTree& tree) const {
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    withinField(fields_[index].name, [&] {
      columns_[index].add(tree, row_, {.format = formats_[index], .name = fields_[index].name});
    });
  }
}

void ParquetFile::check(const arrow::Status& status) const {
  if (status.ok()) return;
  const bool isTooLarge =
      status.IsOutOfMemory() || status.message().find("Out of memory") != std::string::npos;
  const std::string cause =
      asUtf8(status.message().substr(0, status.message().find('\n')).substr(0, 300));
  refuseToRead(path_,
               isTooLarge
                   ? fmt::format("it needs more than the limit of {} MB of memory, or is damaged",
                                 mostBytesOfFile >> 20U)
                   : "it is damaged, or is not Parquet: " + cause);
}

}  // namespace osprey::detail
