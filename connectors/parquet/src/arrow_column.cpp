#include "arrow_column.hpp"

#include <arrow/extension_type.h>
#include <arrow/util/float16.h>
#include <fmt/ranges.h>

#include "datum/datum_text.hpp"
#include "datum/decimals.hpp"

namespace osprey::detail {
namespace {

std::shared_ptr<arrow::Array> storageOf(const std::shared_ptr<arrow::Array>& array) {
  const auto* extension = dynamic_cast<const arrow::ExtensionArray*>(array.get());
  return extension != nullptr ? extension->storage() : array;
}

std::string textOfUuid(std::string_view bytes) {
  std::string text;
  for (std::size_t index = 0; const char byte : bytes) {
    if (index >= 4 && index <= 10 && index % 2 == 0) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    ++index;
  }
  return text;
}

}  // namespace

ArrowColumn::ArrowColumn(const std::shared_ptr<arrow::Array>& array, const DataType& type)
    : array_{storageOf(array)},
      type_{&type},
      id_{array_->type_id()},
      hasNulls_{array_->null_count() > 0} {
  const arrow::ArrayData& data = *array_->data();
  if (id_ == arrow::Type::DICTIONARY) {
    children_.emplace_back(as<arrow::DictionaryArray>().dictionary(), type);
  } else if (id_ == arrow::Type::MAP) {
    children_.emplace_back(as<arrow::MapArray>().keys(), type.children[0]);
    children_.emplace_back(as<arrow::MapArray>().items(), type.children[1]);
  } else if (id_ == arrow::Type::STRUCT) {
    for (int index = 0; const DataType& field : type.children)
      children_.emplace_back(as<arrow::StructArray>().field(index++), field);
  } else if (type.kind == DataKind::List) {
    children_.emplace_back(arrow::MakeArray(data.child_data[0]), type.children[0]);
  } else if (data.type->byte_width() > 0) {
    width_ = data.type->byte_width();
    values_ = data.GetValues<char>(1, data.offset * width_);
  }
}

std::optional<FlatColumn> ArrowColumn::flat() const {
  using Kind = FlatColumn::Kind;
  FlatColumn column{.values = values_,
                    .validity = hasNulls_ ? array_->null_bitmap_data() : nullptr,
                    .tick = type_->tick};
  if (array_->offset() != 0) return std::nullopt;
  const ArrowColumn* strings = this;
  // clang-format off
  switch (id_) {
    case arrow::Type::INT32: column.kind = Kind::Int32; return column;
    case arrow::Type::INT64: column.kind = Kind::Int64; return column;
    case arrow::Type::DOUBLE: column.kind = Kind::Double; return column;
    case arrow::Type::TIMESTAMP: column.kind = type_->kind == DataKind::Time ? Kind::Time : Kind::LocalTime; return column;
    default: break;
  }
  // clang-format on
  if (id_ == arrow::Type::DICTIONARY) {
    const arrow::ArrayData& indices = *as<arrow::DictionaryArray>().indices()->data();
    if (indices.type->id() != arrow::Type::INT32) return std::nullopt;
    column.indices = indices.GetValues<std::int32_t>(1);
    strings = &children_.front();
  }
  if (strings->id_ != arrow::Type::STRING || (strings != this && strings->hasNulls_))
    return std::nullopt;
  column.values = strings->as<arrow::StringArray>().raw_data();
  column.offsets = strings->as<arrow::StringArray>().raw_value_offsets();
  column.textBytes = strings->as<arrow::StringArray>().total_values_length();
  return column;
}

void ArrowColumn::add(DatumTree& tree, std::int64_t row, Datum datum) const {
  if (hasNulls_ && array_->IsNull(row)) return tree.add(datum);
  if (id_ == arrow::Type::DICTIONARY)
    return children_.front().add(tree, as<arrow::DictionaryArray>().GetValueIndex(row), datum);
  datum.kind = type_->kind;
  if (!datum.isScalar()) return tree.addParent(datum, [&] { addChildren(tree, row); });
  readScalar(tree, row, datum);
  tree.add(datum);
}

void ArrowColumn::readScalar(DatumTree& tree, std::int64_t row, Datum& datum) const {
  if (datum.kind == DataKind::Bool) {
    datum.integer = as<arrow::BooleanArray>().Value(row) ? 1 : 0;
  } else if (datum.kind == DataKind::Float || datum.kind == DataKind::Double) {
    datum.real = width_ == 8   ? at<double>(row)
                 : width_ == 4 ? at<float>(row)
                               : arrow::util::Float16::FromBits(at<std::uint16_t>(row)).ToDouble();
  } else if (datum.kind == DataKind::Decimal) {
    const std::string_view bytes = bytesAt(row);
    datum.text = tree.keep(decimalOfBytes(std::string{bytes.rbegin(), bytes.rend()}, type_->scale));
  } else if (datum.kind == DataKind::Text || datum.kind == DataKind::Bytes) {
    const bool isUuid = datum.kind == DataKind::Text && width_ > 0;
    datum.text = isUuid ? tree.keep(textOfUuid(bytesAt(row))) : bytesAt(row);
  } else if (!datum.isNull()) {
    datum.integer = integerAt(row) * (datum.kind == DataKind::Integer ? 1 : type_->tick);
  }
}

std::string_view ArrowColumn::bytesAt(std::int64_t row) const {
  if (arrow::is_binary_like(id_)) return as<arrow::BinaryArray>().GetView(row);
  if (arrow::is_large_binary_like(id_)) return as<arrow::LargeBinaryArray>().GetView(row);
  if (arrow::is_binary_view_like(id_)) return as<arrow::BinaryViewArray>().GetView(row);
  return as<arrow::FixedSizeBinaryArray>().GetView(row);
}

std::pair<std::int64_t, std::int64_t> ArrowColumn::elementsOf(std::int64_t row) const {
  const auto rangeIn = [row](const auto& list) -> std::pair<std::int64_t, std::int64_t> {
    return {list.value_offset(row), list.value_offset(row) + list.value_length(row)};
  };
  if (id_ == arrow::Type::LARGE_LIST) return rangeIn(as<arrow::LargeListArray>());
  if (id_ == arrow::Type::FIXED_SIZE_LIST) return rangeIn(as<arrow::FixedSizeListArray>());
  return rangeIn(as<arrow::ListArray>());
}

void ArrowColumn::addChildren(DatumTree& tree, std::int64_t row) const {
  if (type_->kind == DataKind::Struct) {
    for (const ArrowColumn& field : children_) field.add(tree, row, {.name = field.type_->name});
    return;
  }
  for (auto [element, end] = elementsOf(row); element < end; ++element) {
    std::string_view key;
    if (type_->kind == DataKind::Map) {
      const std::size_t index = tree.size();
      children_.front().add(tree, element, {});
      key = tree.keep(textOf(tree[index]));
      tree.truncate(index);
    }
    children_.back().add(tree, element, {.name = key});
  }
}

}  // namespace osprey::detail
