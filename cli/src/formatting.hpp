// Formats numbers and tables for the terminal.
#pragma once

#include <functional>
#include <osprey/config/error.hpp>
#include <osprey/core/time.hpp>

#include "checkpoint/json.hpp"

namespace osprey::cli {

using detail::Json;

/// The JSON as text: on one line, unless `indent` is given.
std::string jsonText(const Json& json, int indent = -1);

// Each takes a JSON number, and gives a dash for null.
std::string count(const Json& number);
std::string bytes(const Json& size);
std::string duration(const Json& seconds);
std::string percent(const Json& share);

/// Any value as text. Control characters are escaped, so that text from a job cannot control the
/// terminal.
std::string printable(const Json& value);

struct Column {
  std::string title;
  std::function<std::string(const Json& row)> cell;
  bool numeric = true;
};

/// Shows one field of each row.
Column column(std::string title, const char* field, std::string (*show)(const Json&) = printable);
std::string table(const std::vector<Column>& columns, const Json& rows);

/// Writes to stdout. Throws `BrokenPipe` if the reader has closed it, and `Error` for any other
/// failure.
void print(std::string_view text);
struct BrokenPipe {};

}  // namespace osprey::cli
