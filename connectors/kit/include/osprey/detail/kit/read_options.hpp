// Completes and checks the options of a source.
#pragma once

#include <osprey/config/config.hpp>
#include <osprey/kit/options.hpp>

namespace osprey {

class Configurer;

namespace detail {

/// Returns the default options, with this format.
ReadOptions optionsForFormat(Format format);

/// Takes each option that the program has not set from the keys under `osprey.read`, so that
/// whoever runs the program can describe the input. Throws `UsageError` if a key or an option is
/// wrong.
void resolveReadOptions(ReadOptions& options, const Config& config);

/// Returns the name of the field that a member at the top level fills, by the option `rename`.
std::string_view renamedMember(std::string_view name, const ReadOptions& options);

/// Whether `asText` names the field.
bool staysText(std::string_view field, const ReadOptions& options);

/// Calls `resolveReadOptions`, and tells `configurer` if the source skips bad records.
void configureDecoding(ReadOptions& options, Configurer& configurer);

}  // namespace detail
}  // namespace osprey
