// Knows the names that log rotation gives, and the copies that it makes.
#pragma once

#include <deque>
#include <osprey/connectors/source.hpp>

#include "files/listing.hpp"

namespace osprey::detail {

/// As many as tell one followed file from another, after gzip.
std::string firstBytesOf(const std::string& path);

/// `app.log` for itself, and for `app.log.1`, `app.log.2.gz`, `app.log-20240314` and
/// `app.log.2024-03-14`.
std::string_view baseName(std::string_view path);

inline bool isRotated(std::string_view path) { return baseName(path) != path; }

/// `copytruncate` and compression make a new file of what has been read. It is known by its name
/// and its first bytes together, since either alone could be chance.
class Copies {
 public:
  /// The file has been emptied or deleted, and its copy may have more.
  void remember(const SplitPosition& gone);

  /// Where to start in a new file. Nothing if that is not known yet: it is a copy of one of the
  /// files that are still followed, or is too short to tell.
  [[nodiscard]] std::optional<Position> startOf(const InputFile& file,
                                                const Positions& followed) const;

 private:
  std::deque<SplitPosition> gone_;  // the latest first
};

}  // namespace osprey::detail
