// Reads and writes the gzip format.
#pragma once

#include <zlib.h>

#include "compression.hpp"

namespace osprey::detail {

/// zlib's `gzread` is not used, since it treats damage between two members as the end of the file.
class Inflater final : public Decompressor {
 public:
  /// `path` is for messages.
  explicit Inflater(std::string path);
  ~Inflater() override { inflateEnd(&stream_); }

  [[nodiscard]] bool recognises(std::string_view start) const override {
    return start[0] == '\x1F';
  }
  void feed(std::string bytes) override;
  std::size_t decompress(std::string& text, std::size_t most) override;
  [[nodiscard]] bool withinMember() const override { return withinMember_; }
  [[nodiscard]] const CutPoint& cutPoint() const override { return cutPoint_; }

 private:
  /// Returns false if no further member starts in the bytes that have been fed.
  bool beginMember();
  void noteCutPoint();
  [[nodiscard]] std::uint64_t offset() const { return fed_ - stream_.avail_in; }

  std::string path_;
  z_stream stream_{};
  std::string input_;
  std::uint64_t fed_ = 0;
  std::uint64_t textBytes_ = 0;
  bool withinMember_ = false;
  CutPoint cutPoint_;
};

class Deflater final : public Compressor {
 public:
  Deflater();
  ~Deflater() override { deflateEnd(&stream_); }

  std::string compress(std::string_view text) override { return run(text, Z_SYNC_FLUSH); }
  std::string finish() override { return run({}, Z_FINISH); }

 private:
  std::string run(std::string_view text, int flush);

  z_stream stream_{};
};

}  // namespace osprey::detail
