#include "compression.hpp"

#include <fstream>
#include <osprey/detail/core/descriptor.hpp>

#include "files/listing.hpp"
#include "gzip.hpp"
#include "zstd.hpp"

namespace osprey::detail {

std::unique_ptr<Decompressor> decompressorFor(const std::string& path) {
  if (!isCompressed(path)) return nullptr;
  return path.ends_with(".gz") ? std::make_unique<Inflater>(path) : zstdDecompressor(path);
}

std::unique_ptr<Compressor> compressorFor(std::string_view path) {
  if (!isCompressed(path)) return nullptr;
  return path.ends_with(".gz") ? std::make_unique<Deflater>() : zstdCompressor();
}

CompressionRepair planRepair(const std::string& path) {
  constexpr std::size_t chunk = 1U << 16U;
  constexpr std::size_t longestRest = 64U << 20U;
  std::ifstream file{path, std::ios::binary};
  const std::unique_ptr<Decompressor> input = decompressorFor(path);
  CompressionRepair repair;
  std::uint64_t textBytes = 0;
  while (file) {
    std::string bytes(chunk, '\0');
    bytes.resize(file.read(bytes.data(), chunk).gcount());
    input->feed(std::move(bytes));
    while (const std::size_t count = input->decompress(repair.rest, chunk)) {
      textBytes += count;
      repair.endsWithinLine = !repair.rest.ends_with('\n');
      const std::uint64_t pastCut = textBytes - input->cutPoint().textBytes;
      if (pastCut < repair.rest.size() || pastCut > longestRest)
        repair.rest.erase(0, pastCut > longestRest ? pastCut : repair.rest.size() - pastCut);
    }
  }
  if (!file.eof()) refuseToRead(path, lastError().message());
  repair.cut = input->cutPoint();
  const std::uint64_t pastCut = textBytes - repair.cut.textBytes;
  if (pastCut > repair.rest.size()) refuseToRead(path, "its compressed data is cut short");
  repair.rest.erase(0, repair.rest.size() - pastCut);
  return repair;
}

}  // namespace osprey::detail
