#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/detail/kit/formats/csv.hpp>
#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/detail/kit/scalars.hpp>
#include <osprey/detail/values/text.hpp>

#include "formats/csv_cells.hpp"

namespace osprey::detail {
namespace {

void quoteCellFrom(std::string& out, std::size_t start) {
  if (out.find('"', start) != std::string::npos) {
    const std::string doubled = boost::replace_all_copy(out.substr(start), "\"", "\"\"");
    out.erase(start) += doubled;
  }
  out.insert(start, 1, '"') += '"';
}

/// Whether a cell that came without quotes can be written as it is.
bool staysBare(std::string_view cell, char separator) {
  bool special =
      cell.front() == ' ' || cell.back() == ' ' || cell.front() == '\t' || cell.back() == '\t';
  for (const char letter : cell)
    special |= letter == separator || letter == '"' || letter == '\n' || letter == '\r';
  return !special && !cell.starts_with(byteOrderMark) && isUtf8(cell);
}

SharedNames distinctNamesOf(const Record& flat) {
  return withDistinctNames(std::make_shared<FieldNames>(RecordAccess::names(flat)));
}

}  // namespace

CsvEncoder::CsvEncoder(const Schema& schema, WriteOptions options)
    : options_{std::move(options)}, columns_{columnsOf(schema)} {
  checkSeparator(options_.separator);
  selectColumns();
  for (std::size_t i = 0; i < columns_.size() && options_.columns.empty(); ++i) {
    if (columns_[i].holdsRecord()) spreads_.push_back({i});
  }
}

bool CsvEncoder::hasDynamicColumns() const { return !spreads_.empty(); }

bool CsvEncoder::writesRecords() const {
  return columns_.size() == 1 && columns_.front().path.empty() && columns_.front().holdsRecord();
}

void CsvEncoder::selectColumns() {
  for (const std::string& name : options_.columns) {
    const auto column = std::ranges::find_if(columns_, [&](const Column& each) {
      return each.holdsRecord() ? fieldOfHeading(each, name).has_value() : each.name == name;
    });
    if (column == columns_.end()) {
      throw UsageError{
          fmt::format("writeCsv has no column {}. The record's are {}", quoteForMessage(name),
                      fmt::join(std::views::transform(columns_, &Column::name), ", "))};
    }
    headings_.push_back({name, static_cast<std::size_t>(column - columns_.begin())});
    if (const auto field = fieldOfHeading(*column, name))
      headings_.back().field.emplace(std::string{*field});
  }
}

const std::string& CsvEncoder::header(const void* first, DynamicColumns& dynamicColumns) {
  if (!header_.empty()) return header_;
  const bool usesFirstRecord = dynamicColumns.empty() && first != nullptr;
  for (std::size_t i = 0; i < columns_.size() && options_.columns.empty(); ++i) {
    const Column& column = columns_[i];
    if (!column.holdsRecord()) {
      headings_.push_back({column.name, i});
      continue;
    }
    if (usesFirstRecord) {
      const SharedNames names = distinctNamesOf(Flattener{}(as<Record>(column.find(first))));
      for (const std::string& field : names->all()) dynamicColumns.emplace_back(i, field);
    }
    for (const auto& [index, field] : dynamicColumns) {
      if (index == i) headings_.push_back({dottedName(column.name, field), i, FieldLookup{field}});
    }
  }
  if (headings_.empty() && first != nullptr)
    throw Error{"a record with no fields cannot be a row of CSV"};
  for (const Heading& heading : headings_) {
    if (!header_.empty()) header_ += options_.separator;
    const std::size_t start = header_.size();
    escapeCell(header_ += asUtf8(heading.name), start);
  }
  return header_;
}

void CsvEncoder::appendRow(std::string& out, const void* record) {
  if (tryAppendRow(out, record)) return;
  throw Error{
      fmt::format("a record has the field {}, which the first did not, so the header lacks it: "
                  "name all the columns with columns",
                  quoteForMessage(newField_))};
}

bool CsvEncoder::tryAppendRow(std::string& out, const void* record) {
  for (Spread& spread : spreads_) {
    if (!spreadFields(spread, record)) return false;
  }
  const std::size_t start = out.size();
  for (Heading& heading : headings_) {
    appendCell(out, heading, record);
    out += options_.separator;
  }
  out.pop_back();

  // A reader skips a row that is empty or repeats the header, so such a row is marked.
  const std::string_view row = std::string_view{out}.substr(start);
  if (row.size() + 1 == headings_.size()) {
    out.insert(start, nullMark);
  } else if (row == header_) {
    out.insert(start, 1, ' ');
  }
  return true;
}

/// Finds the field of each heading. Returns false if a field has no heading.
bool CsvEncoder::spreadFields(Spread& spread, const void* record) {
  const Record& flat = spread.flatten(as<Record>(columns_[spread.column].find(record)));
  spread.values = RecordAccess::values(flat);
  if (spread.namesId == RecordAccess::names(flat).id()) return true;
  const SharedNames names = distinctNamesOf(flat);
  std::vector<bool> hasHeading(spread.values.size());
  for (Heading& heading : headings_) {
    if (heading.column != spread.column || !heading.field) continue;
    heading.index = names->find(heading.field->name()).value_or(absent);
    if (heading.index != absent) hasHeading[heading.index] = true;
  }
  const std::size_t unplaced = std::ranges::find(hasHeading, false) - hasHeading.begin();
  const bool fits = unplaced == hasHeading.size();
  spread.namesId = fits ? RecordAccess::names(flat).id() : 0;
  if (!fits) newField_ = dottedName(columns_[spread.column].name, names->all()[unplaced]);
  return fits;
}

void CsvEncoder::appendCell(std::string& out, Heading& heading, const void* record) {
  if (heading.field && hasDynamicColumns()) {
    if (heading.index == absent) return;
    const auto spread = std::ranges::find(spreads_, heading.column, &Spread::column);
    return appendField(out, spread->values[heading.index]);
  }
  const Column& column = columns_[heading.column];
  const void* value = column.find(record);
  if (value == nullptr) return;
  if (heading.field) {
    if (const Value* field = (*heading.field)(as<Record>(value))) appendField(out, *field);
  } else if (column.schema->isScalar()) {
    appendScalarCell(out, *column.schema, column.schema->get(value));
  } else {
    const std::size_t start = out.size();
    appendJson(out, *column.schema, value);
    escapeCell(out, start);
  }
}

void CsvEncoder::appendField(std::string& out, const Value& value) {
  using Kind = Value::Kind;
  if (value.kind == Kind::NullCell) out += value.text();
  if (value.isNull()) return;
  const std::size_t start = out.size();
  const std::string_view text = plainText(value, scratch_);
  // In a file of one column, a reader would take any usual separator for that of the file.
  if (value.kind == Kind::Cell && !text.empty() && staysBare(text, options_.separator) &&
      (headings_.size() > 1 || text.find_first_of(usualSeparators) == std::string_view::npos)) {
    if (options_.guardsFormulas && needsGuard(text)) out += '\'';
    out += text;
  } else if (value.kind == Kind::Number ||
             (value.kind == Kind::Real && std::isfinite(value.real))) {
    out += text;
    if (value.kind == Kind::Real) markAsReal(out, start);
    useDecimalMark(out, start);
  } else if (value.kind == Kind::Integer ||
             (value.kind == Kind::Time && options_.separator != ':')) {
    out += text;
  } else {
    isUtf8(text) ? out += text : out += asUtf8(text);
    // Quotes keep text from being taken for a number or a boolean on its way to JSON.
    const bool looksTyped =
        value.hasText() && (looksLikeNumber(text) || text == "true" || text == "false");
    escapeCell(out, start, value.kind == Kind::QuotedCell || looksTyped);
  }
}

void CsvEncoder::useDecimalMark(std::string& out, std::size_t start) const {
  if (const char mark = defaultDecimalMarkFor(options_.separator); mark != '.')
    std::replace(out.begin() + static_cast<std::ptrdiff_t>(start), out.end(), '.', mark);
}

void CsvEncoder::appendScalarCell(std::string& out, const Schema& schema,
                                  const Scalar& value) const {
  using enum Schema::Kind;
  const std::size_t start = out.size();
  appendScalarText(out, schema, value);
  if (schema.kind == Float || schema.kind == Double || schema.kind == RealDuration)
    useDecimalMark(out, start);
  if (isNumeral(schema, value) || (schema.kind == Time && options_.separator != ':')) return;
  escapeCell(out, start, schema.isCustomText() && isNullWord(std::string_view{out}.substr(start)));
}

void CsvEncoder::escapeCell(std::string& out, std::size_t start, bool quote) const {
  const auto text = [&] { return std::string_view{out}.substr(start); };
  if (options_.guardsFormulas && needsGuard(text())) out.insert(start, 1, '\'');
  if (quote || needsQuotes(text(), options_.separator)) quoteCellFrom(out, start);
}

Record CsvEncoder::recordOfRow(std::string_view header, std::string_view row) const {
  CellSplitter splitter{options_.separator};
  const auto names = std::make_shared<FieldNames>();
  for (const Cell& cell : splitter.split(header)) names->add(textOf(cell, options_.guardsFormulas));
  std::vector<Value> values;
  for (const Cell& cell : splitter.split(row))
    readCell(cell, options_.guardsFormulas, 0, values.emplace_back());
  values.resize(names->all().size());
  Record record;
  RecordBuilder::buildAlone(record, names, values);
  return record;
}

}  // namespace osprey::detail
