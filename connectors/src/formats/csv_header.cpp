#include "formats/csv_header.hpp"

#include "flaw.hpp"
#include "formats/csv_cells.hpp"
#include "values/text.hpp"

namespace osprey::detail {
namespace {

constexpr std::uint64_t linesSearched = 100;

/// A row of the head that is not blank, as it would be if it were the header.
struct Candidate : CsvHeader {
  std::size_t filled = 0;
  /// Up to the last cell that is filled.
  std::size_t width = 0;
  bool strayQuotes = false;
  bool hasNumbers = false;
  bool first = false;
  /// The cells and the width of the next row, if that is known.
  std::optional<std::pair<std::size_t, std::size_t>> below{};
};

std::string renamedHeading(std::string_view heading, const ReadOptions& options) {
  for (const auto& [written, field] : options.renames) {
    if (sameName(written, heading)) return field;
  }
  return std::string{heading};
}

Candidate describe(std::span<const Cell> cells, char separator, const ReadOptions& options) {
  Candidate row;
  row.separator = separator;
  for (const Cell& cell : cells) {
    row.names.push_back(
        renamedHeading(options.guardsFormulas ? withoutGuard(cell.text) : cell.text, options));
    if (cell.text.empty()) continue;
    ++row.filled;
    row.width = row.names.size();
    row.quotesAll |= !needsQuotes(cell.text, separator);
    row.strayQuotes |= !cell.quoted && cell.text.find('"') != std::string_view::npos;
    row.hasNumbers |= cell.text.find_first_not_of("0123456789.,:/+- ") == std::string_view::npos;
  }
  row.quotesAll &= std::ranges::all_of(cells, &Cell::quoted);
  return row;
}

class Search {
 public:
  Search(const Head& head, const ReadOptions& options) : head_{head}, options_{&options} {
    for (const char separator :
         options.separator ? std::string(1, *options.separator) : std::string{usualSeparators}) {
      addRows(separator);
    }
  }

  /// Whether more of the file could still show a header.
  [[nodiscard]] bool open() const { return !head_.ended && !head_.full && !exhausted_; }
  [[nodiscard]] const std::vector<Candidate>& rows() const { return rows_; }

  /// The earliest row that passes the test, under the separator that splits it best. Null if none.
  template <class Test>
  [[nodiscard]] const Candidate* earliest(Test test) const {
    const auto rank = [](const Candidate& row) {
      return std::tuple{row.line, row.strayQuotes, ~row.names.size()};
    };
    const Candidate* best = nullptr;
    for (const Candidate& row : rows_) {
      if ((best == nullptr || rank(row) < rank(*best)) && test(row)) best = &row;
    }
    return best;
  }

 private:
  void addRows(char separator) {
    const std::uint64_t firstLine = options_->headerLine.value_or(1);
    Cutter cutter{
        {head_.text.size(), head_.lineEnd, separator}, head_.start, std::string{head_.text}};
    CellSplitter splitter{separator};
    std::size_t added = 0;
    while (const std::optional<Cutter::Piece> piece = cutter.next(head_.ended)) {
      if (piece->line < firstLine) continue;
      Candidate row = describe(splitter.split(piece->text), separator, *options_);
      if (row.filled == 0) continue;
      row.text = piece->text;
      row.line = piece->line;
      row.start = cutter.position();
      row.first = added++ == 0;
      if (!row.first) rows_.back().below = {row.names.size(), row.width};
      rows_.push_back(std::move(row));
      if (added == (options_->headerLine ? 1 : linesSearched)) {
        exhausted_ = true;
        break;
      }
    }
  }

  Head head_;
  const ReadOptions* options_;
  std::vector<Candidate> rows_;
  bool exhausted_ = false;
};

struct Match {
  std::size_t found = 0;
  std::vector<std::string> missing{};
};

Match match(std::span<const std::string> names, std::span<const Column> columns) {
  Match result;
  for (const Column& column : columns) {
    const auto belongs = [&](const std::string& name) {
      return fieldOfHeading(column, name).has_value();
    };
    if (column.spreads() ? std::ranges::any_of(names, belongs)
                         : !placesOf(column, columns, names).empty()) {
      ++result.found;
    } else if (!column.optional && !column.spreads()) {
      result.missing.push_back(shown(column.name));
    }
  }
  return result;
}

[[noreturn]] void refuseHeader(const CsvHeader& nearest, std::span<const Column> columns) {
  const Match best = match(nearest.names, columns);
  if (best.found == 0) {
    throw Flaw{
        "no header names the columns {}. Line {} is {}. If the file has no header, give columns; "
        "if it has another separator, give separator",
        fmt::join(std::views::transform(columns, &Column::name), ", "), nearest.line,
        shown(nearest.text)};
  }
  throw Flaw{
      "the header on line {} has no column {}. It is {}. A std::optional field may be left out, "
      "and "
      "rename gives another name",
      nearest.line, fmt::join(best.missing, " or "), shown(nearest.text)};
}

/// A struct says which names to look for.
const Candidate* headerByNames(const Search& search, std::span<const Column> columns) {
  const Candidate* header = search.earliest([&](const Candidate& row) {
    const Match result = match(row.names, columns);
    return result.found > 0 && result.missing.empty();
  });
  if (header != nullptr || search.open()) return header;
  const auto nearness = [&](const Candidate& row) {
    return std::pair{match(row.names, columns).found, ~row.line};
  };
  refuseHeader(*std::ranges::max_element(search.rows(), {}, nearness), columns);
}

/// A `Record` does not, so the header is the first row of words that is as wide as the row below.
const Candidate* headerByShape(const Search& search) {
  const Candidate* header = search.earliest([](const Candidate& row) {
    return row.filled > 1 && !row.strayQuotes && (row.first || !row.hasNumbers) && row.below &&
           row.below->first > 1 && row.below->second <= row.width;
  });
  if (header != nullptr || search.open()) return header;
  return search.earliest([](const Candidate& row) { return row.first; });
}

/// The first row shows the separator, and is a record like the others.
std::optional<CsvHeader> givenHeader(const Head& head, const Search& search,
                                     std::span<const Column> columns, const ReadOptions& options) {
  const std::vector<std::string>& names = options.columns;
  if (const Match result = match(names, columns); !result.missing.empty()) {
    throw Flaw{"the option columns does not name {}", fmt::join(result.missing, " or ")};
  }
  const Candidate* row = search.earliest(
      [&](const Candidate& each) { return each.first && each.names.size() == names.size(); });
  if (row == nullptr) row = search.earliest([](const Candidate& each) { return each.first; });
  if (row == nullptr) return std::nullopt;
  // With `headerLine`, the names take the place of those on that line.
  return CsvHeader{.names = names,
                   .separator = row->separator,
                   .start = options.headerLine ? row->start : head.start};
}

}  // namespace

std::vector<std::size_t> placesOf(const Column& column, std::span<const Column> all,
                                  std::span<const std::string> names) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == column.name) {
      exact.push_back(i);
    } else if (sameName(names[i], column.name) &&
               std::ranges::count(all, names[i], &Column::name) == 0) {
      alike.push_back(i);
    }
  }
  return exact.empty() ? alike : exact;
}

std::optional<CsvHeader> findHeader(const Head& head, std::span<const Column> columns,
                                    const ReadOptions& options) {
  const Search search{head, options};
  if (search.rows().empty()) {
    if (search.open()) return std::nullopt;
    if (options.headerLine && !head.text.empty())
      throw Flaw{"there is no header on line {}", *options.headerLine};
    if (head.ended) return CsvHeader{.start = head.start};
    throw Flaw{"there is no header in the first {} bytes", head.text.size()};
  }

  std::optional<CsvHeader> header;
  const bool named = columns.size() != 1 || !columns[0].name.empty();
  if (!options.columns.empty()) {
    header = givenHeader(head, search, columns, options);
  } else if (const Candidate* row =
                 named ? headerByNames(search, columns) : headerByShape(search)) {
    header = static_cast<const CsvHeader&>(*row);
  }
  if (header && header->names.size() == 1 && !options.separator) header->separator = head.lineEnd;
  return header;
}

}  // namespace osprey::detail
