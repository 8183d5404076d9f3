#include "zstd.hpp"

#include <fmt/format.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "files/listing.hpp"

namespace osprey::detail {
namespace {

class ZstdDecompressor final : public Decompressor {
 public:
  explicit ZstdDecompressor(std::string path) : path_{std::move(path)} {
    if (!context_) throw std::bad_alloc{};
  }

  /// A file starts with a frame, or with a frame that is to be skipped.
  [[nodiscard]] bool recognises(std::string_view start) const override {
    const auto startsLike = [](std::string_view bytes, std::string_view magic) {
      return magic.starts_with(bytes.substr(0, magic.size()));
    };
    return startsLike(start, "\x28\xB5\x2F\xFD") ||
           ((static_cast<unsigned char>(start[0]) & 0xF0U) == 0x50 &&
            startsLike(start.substr(1), "\x2A\x4D\x18"));
  }

  void feed(std::string bytes) override {
    bytesBefore_ += bytes_.size();
    bytes_ = std::move(bytes);
    input_ = {bytes_.data(), bytes_.size(), 0};
  }

  std::size_t decompress(std::string& text, std::size_t most) override {
    const std::size_t start = text.size();
    text.resize(start + most);
    ZSTD_outBuffer output{&text[start], most, 0};
    while (output.pos < most && (input_.pos < input_.size || mayHoldText_)) {
      const std::size_t hint = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(hint) != 0) refuse(ZSTD_getErrorCode(hint));
      withinFrame_ = hint != 0;
      mayHoldText_ = withinFrame_ && output.pos == most;
      if (!withinFrame_) cutPoint_ = {bytesBefore_ + input_.pos, textBytes_ + output.pos};
    }
    textBytes_ += output.pos;
    text.resize(start + output.pos);
    return output.pos;
  }

  [[nodiscard]] bool withinMember() const override { return withinFrame_; }
  [[nodiscard]] const CutPoint& cutPoint() const override { return cutPoint_; }

 private:
  [[noreturn]] void refuse(ZSTD_ErrorCode code) const {
    if (code == ZSTD_error_frameParameter_windowTooLarge)
      refuseToRead(path_, "it needs a window of more than 128 MB: compress it without --long");
    refuseToRead(path_, fmt::format("its compressed data is damaged, after byte {}: {}",
                                    bytesBefore_ + input_.pos, ZSTD_getErrorString(code)));
  }

  std::string path_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string bytes_;
  ZSTD_inBuffer input_{};
  std::uint64_t bytesBefore_ = 0;
  std::uint64_t textBytes_ = 0;
  bool withinFrame_ = false;
  bool mayHoldText_ = false;  // the last call has filled its output
  CutPoint cutPoint_;
};

class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() {
    if (!context_) throw std::bad_alloc{};
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  /// A frame without its end has to be written again when the file is repaired, so none is long.
  std::string compress(std::string_view text) override {
    constexpr std::size_t frameBytes = 4U << 20U;
    textInFrame_ += text.size();
    if (textInFrame_ < frameBytes) return run(text, ZSTD_e_flush);
    textInFrame_ = 0;
    return run(text, ZSTD_e_end);
  }

  std::string finish() override { return run({}, ZSTD_e_end); }

 private:
  std::string run(std::string_view text, ZSTD_EndDirective directive) {
    ZSTD_inBuffer input{std::to_address(text.begin()), text.size(), 0};
    std::string bytes;
    for (std::size_t left = 1; left != 0;) {
      const std::size_t start = bytes.size();
      bytes.resize(start + ZSTD_compressBound(input.size - input.pos));
      ZSTD_outBuffer output{bytes.data(), bytes.size(), start};
      left = ZSTD_compressStream2(context_.get(), &output, &input, directive);
      if (ZSTD_isError(left) != 0) throw std::bad_alloc{};  // nothing else fails with these options
      bytes.resize(output.pos);
    }
    return bytes;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::size_t textInFrame_ = 0;
};

}  // namespace

std::unique_ptr<Decompressor> zstdDecompressor(std::string path) {
  return std::make_unique<ZstdDecompressor>(std::move(path));
}

std::unique_ptr<Compressor> zstdCompressor() { return std::make_unique<ZstdCompressor>(); }

}  // namespace osprey::detail
