// Reads and writes the Zstandard format.
#pragma once

#include "compression.hpp"

namespace osprey::detail {

/// `path` is for messages.
std::unique_ptr<Decompressor> zstdDecompressor(std::string path);
std::unique_ptr<Compressor> zstdCompressor();

}  // namespace osprey::detail
