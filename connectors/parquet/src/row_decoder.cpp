#include "row_decoder.hpp"

#include <osprey/detail/kit/bad_records.hpp>

#include "datum/datum_text.hpp"

namespace osprey::detail {

RowDecoder::RowDecoder(std::string path, const ReadOptions& options, const Schema& schema)
    : path_{std::move(path)},
      schema_{&schema},
      reader_{options, previousTimes},
      file_{path_, options, [this](std::string_view name) { return reader_.uses(name, *schema_); }},
      partitions_{partitionsOf(path_)},
      tree_{options.maxDepth},
      flat_{file_, options, schema} {
  std::erase_if(partitions_, [this](const PartitionValue& partition) {
    const auto isColumn = [&](const DataType& field) {
      return sameName(field.name, partition.field);
    };
    return !reader_.uses(partition.field, *schema_) ||
           std::ranges::any_of(file_.fields(), isColumn);
  });
}

bool RowDecoder::emit(RecordOutput& output, Position& position, std::int64_t most) {
  const std::int64_t count = std::min(file_.load(), most);
  if (count > 0 && partitions_.empty()) flat_.use(file_);
  previousTimes = position.previousTimes;
  for (std::int64_t left = count; left > 0;) {
    const std::int64_t rows = emitSome(output, position.offset, left);
    file_.advance(rows);
    position.offset += rows;
    left -= rows;
  }
  position.previousTimes = previousTimes;
  return count > 0;
}

std::int64_t RowDecoder::emitSome(RecordOutput& output, std::uint64_t offset, std::int64_t most) {
  constexpr std::int64_t mostAtOnce = 256;  // so that their records stay in the cache
  const std::int64_t first = file_.rowInColumns();
  if (const std::int64_t rows = flat_.countFlat(first, std::min(most, mostAtOnce)); rows > 0) {
    return static_cast<std::int64_t>(
        output.takeMany(rows, [this, first](RecordRange records) { flat_.fill(first, records); }));
  }
  try {
    output.take(*this, {});
  } catch (const DecodeError& error) {
    reject(output, {path_, offset + 1, "row"}, textOfRow(), error);
  }
  return 1;
}

bool RowDecoder::decode(std::string_view /*text*/, void* record) {
  reader_.read(currentRow(), *schema_, record);
  return true;
}

const Datum& RowDecoder::currentRow() {
  tree_.clear();
  tree_.addParent({DataKind::Struct}, [this] {
    file_.addFields(tree_);
    for (const auto& [field, value] : partitions_) {
      tree_.add(
          value ? Datum{.kind = DataKind::Text, .isLiteral = true, .text = *value, .name = field}
                : Datum{.name = field});
    }
  });
  return tree_.root();
}

std::string RowDecoder::textOfRow() {
  try {
    return textOf(currentRow());
  } catch (const DecodeError&) {
    return {};
  }
}

}  // namespace osprey::detail
