// Detects that a file has been replaced, without reading all of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace osprey::detail {

inline constexpr std::uint64_t fingerprintPage = 4096;

/// Returns a hash of the first `size` bytes. If those are more than `samplePages` pages of 4 KB, it
/// hashes that many pages, evenly spaced from the first to the last. Returns nothing if the bytes
/// cannot be read.
std::optional<std::uint64_t> fingerprintOf(const std::string& path, std::uint64_t size,
                                           std::uint64_t samplePages);

}  // namespace osprey::detail
