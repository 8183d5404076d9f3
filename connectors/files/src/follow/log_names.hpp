// What the name of a file says about the log that it belongs to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace osprey::detail::follow {

/// A name with a number or a date in it, such as `app.log.1`, `app.log-20240314.gz` or
/// `app-2024-03-14-1.log`.
struct RotatedName {
  /// The name without the number or date and without `.gz` or `.zst`, such as `app.log`.
  std::string log;
  /// The number, if the name has no date.
  std::optional<std::uint64_t> counter{};
  /// Rises from one day to the next. It is 0 unless the date starts with its year.
  std::uint64_t day = 0;
  /// True for a name such as `web-2.log`, which could also be the log of a second server.
  bool ambiguous = false;
};

std::optional<RotatedName> parseRotatedName(std::string_view name);

std::string_view withoutCompression(std::string_view path);
/// Returns the folder with its final slash, or an empty string.
std::string_view folderPart(std::string_view path);
std::string_view namePart(std::string_view path);

/// Returns the name without `.gz` or `.zst`, and with `0` in place of each number. Files that are
/// named by the same scheme give the same result.
std::string namingScheme(std::string_view path);

/// Compares the numbers within two names by their values.
bool naturallyBefore(std::string_view one, std::string_view other);

}  // namespace osprey::detail::follow
