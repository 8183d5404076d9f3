// What gzip and zstd have in common. A file is any number of members in a row, which zstd calls
// frames, and its name says which format it has.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace osprey::detail {

class Decompressor {
 public:
  /// A place where the file can be cut, and made whole by appending `ending`.
  struct CutPoint {
    std::uint64_t offset = 0;
    /// How much text lies before it.
    std::uint64_t textBytes = 0;
    /// It is empty if the point is between two members.
    std::string ending{};
  };

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Whether a file that starts with these bytes may be in this format. There is at least one.
  [[nodiscard]] virtual bool recognises(std::string_view start) const = 0;
  /// Takes the next bytes of the file. Call it only when `decompress` has given nothing.
  virtual void feed(std::string bytes) = 0;
  /// Appends up to `most` bytes, and gives their number. Throws `Error` if the data is damaged.
  virtual std::size_t decompress(std::string& text, std::size_t most) = 0;

  [[nodiscard]] virtual bool withinMember() const = 0;
  /// Returns the latest point at which the file can be cut.
  [[nodiscard]] virtual const CutPoint& cutPoint() const = 0;
};

class Compressor {
 public:
  Compressor() = default;
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  virtual ~Compressor() = default;

  /// Returns the next bytes of the file. They are flushed, so a reader can get all the text so far.
  virtual std::string compress(std::string_view text) = 0;
  /// Returns the last bytes of the member. No call may follow.
  virtual std::string finish() = 0;
};

// These return null for a file that is not compressed.
std::unique_ptr<Decompressor> decompressorFor(const std::string& path);
std::unique_ptr<Compressor> compressorFor(std::string_view path);

/// What must be done to a compressed file before a member is appended. A job that is killed leaves
/// its last member without an end.
struct CompressionRepair {
  Decompressor::CutPoint cut;
  /// What can be read past the cut, and so has to be written again.
  std::string rest;
  bool endsWithinLine = false;
};

/// Reads the whole file. Throws `Error` if it is damaged.
CompressionRepair planRepair(const std::string& path);

}  // namespace osprey::detail
