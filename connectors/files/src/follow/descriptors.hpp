// Opens followed files, and counts them against the process's limit.
#pragma once

#include <osprey/config/error.hpp>

#include "file_bytes.hpp"
#include "files/listing.hpp"

namespace osprey::detail::follow {

class CannotOpen : public Error {
 public:
  using Error::Error;
};

/// Returns null if the path no longer leads to the file `id`. Throws `CannotOpen`.
SharedDescriptor openFile(const std::string& path, FileId id);

/// Whether a file with unread lines may be kept open. All followers together may use half of the
/// process's limit on open files.
bool mayKeepUnreadOpen();
/// Whether a file that has been read to its end may be kept open. This limit is lower, to leave
/// room for unread files.
bool mayKeepReadOpen();

/// Returns the current path of an open file, or an empty string if that is unknown.
std::string currentPathOf(const Descriptor& file);

}  // namespace osprey::detail::follow
