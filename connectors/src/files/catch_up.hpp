// Finds out what has become of followed files while their job was down.
#pragma once

#include <osprey/connectors/positions.hpp>

#include "files/listing.hpp"

namespace osprey::detail {

/// Points each position at the file in its folder that now has its bytes, or with a warning
/// at no file. Gives the files that have been rotated out since, the oldest first. It looks
/// past the source's paths, since a job that had been running would have read all of these.
std::vector<InputFile> catchUp(Positions& positions, Timestamp surveyed);

}  // namespace osprey::detail
