// A table whose keys and values are in columns. Names are always quoted, and the rows of a
// statement are one bound parameter: a JSON array of objects, whose member `cN` is the column N.
#include <fmt/ranges.h>

#include <osprey/detail/values/text.hpp>

#include "postgres/cells.hpp"
#include "postgres/inference.hpp"

namespace osprey::detail {
namespace postgres {
namespace {

using Indices = std::vector<std::size_t>;

/// Rows that one statement can take, since they have the same columns.
struct RowBatch {
  std::string json;

  void add(const Cells& cells, const Indices& columns) {
    json += json.empty() ? "[{" : ",{";
    for (const std::size_t index : columns) {
      if (cells[index].empty()) continue;
      if (!json.ends_with('{')) json += ',';
      (((json += "\"c") += fmt::format_int{index}.c_str()) += "\":") += cells[index];
    }
    json += '}';
  }
};

class Store final : public TableStore {
 public:
  Store(const TableLocation& location, const std::string& table, TableShape shape)
      : shape_{std::move(shape)},
        client_{location, fmt::format("cannot use the table {} of {}", quoteForMessage(table),
                                      location.description)},
        catalog_{client_, table, keyNamesOf(shape_)} {
    withTable([] {});
  }

  std::optional<std::string> get(const std::string& key) override {
    std::optional<std::string> value;
    withTable([&] {
      if (!layout_) return;
      if (layout_->value.isPlain && !layout_->value.column && !catalog_.isInferred())
        throw client_.failure("it has no column " + quoteForMessage(layout_->missing));
      const Indices columns = notNull(keyColumns_, cellsOf(key, {}));
      RowBatch keys;
      keys.add(cells_, columns);
      try {
        const std::string sql =
            fmt::format("{}, {} WHERE {}", select(), rowsFrom(keyColumns_), keyEquals(columns));
        for (const Row& row : client_.query(sql, {(keys.json + ']').c_str()}))
          value = storedTextOf(layout_->value, row, catalog_);
      } catch (const Refusal& refusal) {
        if (!refusal.isAboutValue) throw;  // a key that its column cannot hold is not there
      }
    });
    return value;
  }

  void apply(const Changes& changes) override {
    withTable([&] {
      client_.query("BEGIN");
      if (shape_.fields) {
        fitColumns(catalog_, *shape_.fields, changes);
        bind();
      }
      if (layout_ && !layout_->missing.empty() && !catalog_.isInferred())
        throw client_.failure("it has no column for the field " +
                              quoteForMessage(layout_->missing));
      erase(changes);
      upsert(changes);
      client_.query("COMMIT");
    });
  }

  void scan(const Visit& visit) override {
    std::vector<std::pair<std::string, std::string>> entries;
    withTable([&] {
      if (!layout_) return;
      for (const Row& row : client_.query(select()))
        entries.emplace_back(storedTextOf(layout_->key, row, catalog_),
                             storedTextOf(layout_->value, row, catalog_));
    });
    for (const auto& [key, value] : entries) visit(key, value);
  }

 private:
  static constexpr std::size_t bytesInStatement = 1U << 20U;

  /// A table of records is created by its first rows, so until then it has no layout.
  void withTable(const std::function<void()>& work) {
    client_.retry([&](bool isNewConnection) {
      if (isNewConnection || !layout_) {
        catalog_.load();
        if (catalog_.columns().empty() && !shape_.fields) create();
        bind();
      }
      work();
    });
  }

  void create() {
    client_.query("BEGIN");
    catalog_.lock();
    if (catalog_.columns().empty()) catalog_.create(columnsFor(shape_), false);
    client_.query("COMMIT");
  }

  void bind() {
    layout_.reset();
    if (catalog_.columns().empty()) return;
    layout_ = layoutOf(shape_, catalog_, client_);
    keyColumns_ = columnsOf(layout_->key);
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): these are called only with a layout
  const Cells& cellsOf(const std::string& key, const std::optional<std::string>& value) {
    cells_.resize(catalog_.columns().size());
    for (std::string& cell : cells_) cell.clear();
    maker_.fill(layout_->key, key, cells_);
    if (value) maker_.fill(layout_->value, *value, cells_);
    return cells_;
  }

  /// A whole record also empties the columns that it has no field for, unless they have a default.
  [[nodiscard]] Indices writtenColumns(const Cells& cells) const {
    const bool isWholeRecord = shape_.fields && shape_.fields->value.empty();
    Indices written = keyColumns_;
    for (const std::size_t index : columnsOf(layout_->value)) {
      const Column& column = catalog_.columns()[index];
      const bool isLeftAlone =
          column.isGenerated || (isWholeRecord && column.hasDefault && cells[index].empty());
      if (!isLeftAlone && std::ranges::count(written, index) == 0) written.push_back(index);
    }
    return written;
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  /// No index can serve a comparison that takes two nulls as equal, so keys go in groups by which
  /// of their columns are null.
  void erase(const Changes& changes) {
    inBatches(
        changes, false, [this](const Cells& cells) { return notNull(keyColumns_, cells); },
        [this](const Indices& columns) {
          return fmt::format("DELETE FROM {} t USING {} WHERE {}", catalog_.table(),
                             rowsFrom(keyColumns_), keyEquals(columns));
        });
  }

  void upsert(const Changes& changes) {
    const bool varies =
        shape_.fields && std::ranges::any_of(catalog_.columns(), &Column::hasDefault);
    Indices written;
    const auto columnsToWrite = [&](const Cells& cells) -> const Indices& {
      return varies || written.empty() ? written = writtenColumns(cells) : written;
    };
    inBatches(changes, true, columnsToWrite, std::bind_front(&Store::upsertSql, this));
  }

  /// The key's columns come first.
  [[nodiscard]] std::string upsertSql(const Indices& columns) const {
    const Indices others{columns.begin() + std::ssize(keyColumns_), columns.end()};
    const std::string insert =
        fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT * FROM {}",
                    catalog_.table(), list(columns, "{0}"), rowsFrom(columns));
    bool leavesOutRequired = false;
    for (std::size_t index = 0; const Column& column : catalog_.columns())
      leavesOutRequired |=
          std::ranges::count(columns, index++) == 0 && !column.isNullable && !column.hasDefault;
    if (!leavesOutRequired || others.empty()) {
      return fmt::format(
          "{} ON CONFLICT ({}) DO {}", insert, list(keyColumns_, "{0}"),
          others.empty() ? "NOTHING" : "UPDATE SET " + list(others, "{0} = excluded.{0}"));
    }
    // An insert checks NOT NULL before it finds that the key exists.
    return fmt::format(
        "WITH updated AS (UPDATE {0} t SET {1} FROM {2} WHERE {3}) {4} WHERE NOT EXISTS (SELECT "
        "FROM {0} t WHERE {3})",
        catalog_.table(), list(others, "{0} = r.c{1}"), rowsFrom(columns), keyEquals(keyColumns_),
        insert);
  }

  /// Takes the changes that have a value, or else those that have none.
  template <class ColumnsOf, class SqlFor>
  void inBatches(const Changes& changes, bool withValue, ColumnsOf columnsOfRow, SqlFor sqlFor) {
    std::map<Indices, RowBatch> batches;
    const auto send = [&](const Indices& columns, RowBatch& batch) {
      if (!batch.json.empty()) client_.query(sqlFor(columns), {(batch.json += ']').c_str()});
      batch.json.clear();
    };
    for (const auto& [key, value] : changes) {
      if (value.has_value() != withValue) continue;
      const Indices& columns = columnsOfRow(cellsOf(key, value));
      RowBatch& batch = batches[columns];
      batch.add(cells_, columns);
      if (batch.json.size() >= bytesInStatement) send(columns, batch);
    }
    for (auto& [columns, batch] : batches) send(columns, batch);
  }

  static Indices notNull(Indices columns, const Cells& cells) {
    std::erase_if(columns, [&](std::size_t index) { return cells[index] == "null"; });
    return columns;
  }

  /// Joins `pattern` for each column, with its quoted name, its index and its type as arguments.
  [[nodiscard]] std::string list(const Indices& columns, std::string_view pattern) const {
    std::vector<std::string> items;
    for (const std::size_t index : columns) {
      const Column& column = catalog_.columns()[index];
      items.push_back(fmt::format(fmt::runtime(pattern), column.sqlName(), index, column.type));
    }
    return fmt::to_string(fmt::join(items, ", "));
  }

  [[nodiscard]] std::string rowsFrom(const Indices& columns) const {
    return fmt::format("json_to_recordset($1::json) AS r({})", list(columns, "c{1} {2}"));
  }

  /// The key's other columns must be null.
  [[nodiscard]] std::string keyEquals(const Indices& given) const {
    std::vector<std::string> tests;
    for (const std::size_t index : keyColumns_)
      tests.push_back(
          list({index}, std::ranges::count(given, index) > 0 ? "t.{0} = r.c{1}" : "t.{0} IS NULL"));
    return fmt::to_string(fmt::join(tests, " AND "));
  }

  /// A column that the job does not use may be large, or closed to its user.
  [[nodiscard]] std::string select() const {
    std::vector<std::string> cells(catalog_.columns().size(), "NULL");
    for (const Indices& used : {keyColumns_, columnsOf(layout_.value_or(Layout{}).value)}) {
      for (const std::size_t index : used) cells[index] = selectCell(catalog_.columns()[index]);
    }
    return fmt::format("SELECT {} FROM {} t", fmt::join(cells, ", "), catalog_.table());
  }

  TableShape shape_;
  Client client_;
  Catalog catalog_;
  std::optional<Layout> layout_;
  Indices keyColumns_;
  CellMaker maker_{catalog_, client_, shape_.fields};
  Cells cells_;
};

}  // namespace
}  // namespace postgres

std::unique_ptr<TableStore> openPostgres(const TableLocation& location, const std::string& table,
                                         const TableShape& shape) {
  return std::make_unique<postgres::Store>(location, table, shape);
}

}  // namespace osprey::detail
