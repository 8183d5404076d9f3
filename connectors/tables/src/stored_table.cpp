#include <osprey/detail/kit/formats/message_decoder.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/decode_error.hpp>

#include "table_store.hpp"

namespace osprey::detail {
namespace {

const ReadOptions& storedValueOptions() {
  static const ReadOptions options = [] {
    ReadOptions exact;
    exact.anyBytes = true;
    exact.decimalMark = '.';
    exact.maxDepth = 1024;
    return exact;
  }();
  return options;
}

}  // namespace

struct StoredTable::Connection {
  std::unique_ptr<TableStore> store;
  std::unique_ptr<Decoder> keys;
  std::unique_ptr<Decoder> values;
  std::string where;

  void read(const std::string& key, const std::string& text, Decoder& decoder, void* into) const {
    try {
      if (!decoder.decode(text, into)) throw DecodeError{"it is empty"};
    } catch (const DecodeError& error) {
      throw Error{fmt::format("cannot read the {} {} in {}: {}",
                              &decoder == keys.get() ? "key" : "value of", quoteForMessage(key),
                              where, error.describe())};
    }
  }
};

StoredTable::StoredTable(std::string name, ColumnType key, ColumnType value,
                         std::optional<TableFields> fields)
    : name_{std::move(name)}, key_{key}, value_{value}, fields_{std::move(fields)} {}

StoredTable::StoredTable(const StoredTable& other)
    : name_{other.name_},
      key_{other.key_},
      value_{other.value_},
      fields_{other.fields_},
      location_{other.location_} {}

StoredTable::StoredTable(StoredTable&& other) noexcept = default;
StoredTable::~StoredTable() = default;

StoredTable& StoredTable::operator=(StoredTable other) noexcept {
  connection_ = std::move(other.connection_);
  location_ = std::move(other.location_);
  name_ = std::move(other.name_);
  key_ = other.key_;
  value_ = other.value_;
  fields_ = std::move(other.fields_);
  return *this;
}

void StoredTable::locate(const Config& config) {
  connection_.reset();
  location_ = std::make_shared<TableLocation>(locateTable(name_, config));
}

void StoredTable::declare(Configurer& configurer, bool isWritten) {
  if (!location_) locate(configurer.config());
  configurer.declares(
      {.kind = "table",
       .name = name_,
       .signature = key_.name() + ", " + value_.name(),
       .form = toText(*key_.form) + ", " + toText(*value_.form),
       .place = location_->description,
       .isWritten = isWritten,
       .create = [table = *this] { static_cast<void>(StoredTable{table}.connection()); }});
}

StoredTable::Connection& StoredTable::connection() const {
  if (connection_) return *connection_;
  if (!location_) {
    throw Error{fmt::format(
        "the table {} has not been declared: give it to uses() in its part's configure, or make it "
        "with a Config",
        quoteForMessage(name_))};
  }
  const TableLocation& location = *location_;
  connection_ = std::make_unique<Connection>(Connection{
      .store = location.redis ? openRedis(location, *location.redis, name_)
               : location.postgres
                   ? openPostgres(location, name_, {key_.schema, value_.schema, fields_})
                   : openSqlite(location, name_),
      .keys = textOrJsonDecoder(*key_.schema, storedValueOptions()),
      .values = textOrJsonDecoder(*value_.schema, storedValueOptions()),
      .where = fmt::format("the table {} of {}", quoteForMessage(name_), location_->description)});
  return *connection_;
}

std::string StoredTable::textOfKey(const void* key) const {
  std::string text;
  appendTextOrJson(text, *key_.schema, key);
  if (key_.schema->kind != Schema::Kind::Text && text == "-0.0") return "0";  // they are one key
  return text;
}

bool StoredTable::get(const void* key, void* value) const {
  const Connection& open = connection();
  const std::string name = textOfKey(key);
  const std::optional<std::string> text = open.store->get(name);
  if (text) open.read(name, *text, *open.values, value);
  return text.has_value();
}

void StoredTable::scan(const std::function<void(const Fill&)>& visit) const {
  const Connection& open = connection();
  open.store->scan([&](const std::string& name, const std::string& text) {
    visit([&](void* key, void* value) {
      open.read(name, name, *open.keys, key);
      open.read(name, text, *open.values, value);
    });
  });
}

void StoredTable::addChange(Changes& changes, const void* key, const void* value) const {
  std::optional<std::string> text;
  if (value != nullptr) appendTextOrJson(text.emplace(), *value_.schema, value);
  changes.insert_or_assign(textOfKey(key), std::move(text));
}

void StoredTable::apply(const Changes& changes) const {
  if (!changes.empty()) connection().store->apply(changes);
}

}  // namespace osprey::detail
