// Converts between a `Datum` and text or JSON.
#pragma once

#include <osprey/detail/values/json_tokens.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {

/// Returns a scalar as Osprey writes it to a file, and any other value as JSON. Bytes are base64.
/// Throws `DecodeError` for a time that is not between the years 0 and 9999.
std::string textOf(const Datum& datum);
/// Throws as `textOf` does.
void appendJson(std::string& out, const Datum& datum);

/// Adds the token's value under `name`. The tree then points into the token's text.
void addJson(DatumTree& tree, const JsonToken& token, std::string_view name = {});

/// Throws `DecodeError` unless the text is base64.
std::string decodeBase64(std::string_view text);

}  // namespace osprey::detail
