// Reads the change events that Debezium writes.
#pragma once

#include "datum/datum_reader.hpp"
#include "kafka/registry_format.hpp"

namespace osprey::detail {

/// Parses what Kafka Connect's `JsonConverter` writes, with or without its schema. `options` must
/// outlive it.
std::unique_ptr<MessageParser> connectJsonParser(const ReadOptions& options);

// These throw `DecodeError`.

/// Returns the row as it is after the event, or null if the event deletes it.
const Datum* rowAfter(const Datum& event);
void readRow(const Datum& row, DatumReader& reader, const Schema& schema, void* value);
/// A scalar takes the key's only column. A struct must take all the columns.
void readColumnsOfKey(const Datum& key, DatumReader& reader, const Schema& schema, void* value);

}  // namespace osprey::detail
