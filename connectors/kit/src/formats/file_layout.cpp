#include <osprey/detail/kit/bad_records.hpp>
#include <osprey/detail/kit/formats/csv.hpp>
#include <osprey/detail/kit/formats/file_layout.hpp>
#include <osprey/detail/kit/formats/json.hpp>

#include "formats/csv_cells.hpp"
#include "formats/text_decoder.hpp"

namespace osprey::detail {
namespace {

constexpr std::size_t bytesForLineEnd = 1U << 16U;
constexpr std::size_t bytesForHeader = 1U << 20U;

void refuseOtherKinds(std::string_view head, const ReadOptions& options) {
  const bool halfZeros = head.size() >= 4 && (head[0] == 0) != (head[1] == 0) &&
                         (head[0] == 0) == (head[2] == 0) && (head[1] == 0) == (head[3] == 0);
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") ||
      (halfZeros && !options.anyBytes)) {
    const std::string name = head[0] == 0                             ? "UTF-16BE"
                             : head[0] == '\xFF' || head[0] == '\xFE' ? "UTF-16"
                                                                      : "UTF-16LE";
    throw DecodeError{"it is UTF-16, not UTF-8: save it as UTF-8, or give encoding(\"{}\"){}", name,
                      configKeyHint("encoding=" + name)};
  }
  if (head.starts_with("\x1F\x8B"))
    throw DecodeError{"it is compressed: end its name in .gz, or pipe it through zcat"};
  if (head.starts_with("\x28\xB5\x2F\xFD"))
    throw DecodeError{"it is compressed: end its name in .zst, or pipe it through zstdcat"};
  if (head.starts_with("PAR1\x15")) throw DecodeError{"it is Parquet: read it with readParquet"};
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xD0\xCF\x11\xE0")) {
    throw DecodeError{
        "it is a spreadsheet or an archive, not text: export it as CSV, or unpack it"};
  }
}

/// A table whose rows end in CR may still have LF within its cells.
bool firstRowEndsInReturn(std::string_view head) {
  const std::size_t end = head.find_first_of("\r\n");
  const std::size_t next = head.find_first_not_of('\r', end);
  return next != std::string_view::npos && head[next] != '\n' &&
         std::ranges::count(head.substr(0, end), '"') % 2 == 0;
}

/// Returns the header of the log's previous file, if the rows in `head` fit it and have no header.
std::optional<CsvHeader> continuedHeader(const FileHead& head, std::string_view lastHeader,
                                         std::span<const Column> columns, ReadOptions options) {
  constexpr int rowsSearched = 100;
  if (lastHeader.empty()) return std::nullopt;
  options.headerLine = 1;
  std::optional<CsvHeader> header = findHeader({lastHeader, {}, '\n', true}, columns, options);
  if (!header) return std::nullopt;
  CellSplitter splitter{header->separator};
  std::vector<std::string> names;
  for (const Cell& cell : splitter.split(lastHeader)) names.emplace_back(cell.text);
  const auto isName = [&](const Cell& cell) {
    return std::ranges::any_of(names, [&](const auto& name) { return sameName(name, cell.text); });
  };

  RecordSplitter recordSplitter{
      {head.text.size(), head.lineEnd, header->separator}, {}, std::string{head.text}};
  int rows = 0;
  for (auto row = recordSplitter.next(head.ended); row && rows < rowsSearched;
       row = recordSplitter.next(head.ended)) {
    if (row->text.empty()) continue;
    const std::span<const Cell> cells = splitter.split(row->text);
    if (rows++ == 0 && cells.size() != names.size()) return std::nullopt;
    if (std::cmp_greater_equal(2 * std::ranges::count_if(cells, isName), names.size()))
      return std::nullopt;
  }
  header->start = head.start;
  return rows > 0 ? header : std::nullopt;
}

}  // namespace

std::optional<FileLayout> findLayout(std::string_view head, bool ended, const ReadSpec& decoding,
                                     std::string_view lastHeader) {
  const ReadOptions& options = decoding.options;
  const std::string_view first = head.substr(0, bytesForLineEnd);
  const bool hasFeed = first.find('\n') != std::string_view::npos;
  if (!hasFeed && !ended && first.size() < bytesForLineEnd) return std::nullopt;
  refuseOtherKinds(head, options);

  // The very last byte could be half of a CR LF.
  const bool returnsOnly = hasFeed ? options.format == Format::Csv && firstRowEndsInReturn(first)
                                   : first.find('\r') < bytesForLineEnd - 1;
  FileLayout layout{
      .rules = {options.maxRecordBytes, returnsOnly ? '\r' : '\n', {}, decoding.startsRecord},
      .start = {.offset = head.starts_with(byteOrderMark) ? byteOrderMark.size() : 0},
      .decoder = nullptr};
  if (options.format == Format::Text) {
    layout.decoder = std::make_unique<TextDecoder>(*decoding.schema, options);
  } else if (options.format == Format::Json) {
    layout.decoder = jsonDecoder(*decoding.schema, options);
  } else {
    const std::vector<Column> columns = columnsOf(*decoding.schema);
    const FileHead rows{head.substr(layout.start.offset), layout.start, layout.rules.lineEnd, ended,
                        head.size() >= bytesForHeader};
    std::optional<CsvHeader> header = continuedHeader(rows, lastHeader, columns, options);
    layout.hasOwnHeader = !header;
    if (!header) header = findHeader(rows, columns, options);
    if (!header) return std::nullopt;
    layout.header = header->text;
    if (!options.anyBytes) requireUtf8(header->text);
    layout.rules.separator = header->separator;
    layout.start = header->start;
    layout.decoder = csvDecoder(std::move(*header), columns, options);
  }
  return layout;
}

void deliver(RecordOutput& output, const FileLayout& layout, std::string_view source,
             const RecordSplitter::RawRecord& raw) {
  const RecordLocation location{source, raw.line};
  if (raw.defect == RecordSplitter::Defect::None) {
    deliver(output, *layout.decoder, location, raw.text);
  } else if (raw.defect == RecordSplitter::Defect::TooLong) {
    reject(output, location, raw.text.substr(0, excerptBytes), tooLong(layout.rules.maxBytes));
  } else {
    reject(output, location, raw.text,
           DecodeError{"a quote in {} is not closed at the end of a cell, within the {} bytes that "
                       "maxRecordBytes allows",
                       quoteForMessage(raw.text), layout.rules.maxBytes});
  }
}

}  // namespace osprey::detail
