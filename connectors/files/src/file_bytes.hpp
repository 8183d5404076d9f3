// The bytes of one file or pipe, after decompression.
#pragma once

#include <memory>
#include <optional>
#include <osprey/detail/core/descriptor.hpp>

#include "compression.hpp"

namespace osprey::detail {

using SharedDescriptor = std::shared_ptr<const Descriptor>;

/// Every member throws `Error` if the file cannot be read.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Appends a chunk without blocking, and returns true. Returns false at the current end of the
  /// file, and nothing if a pipe has no data yet.
  virtual std::optional<bool> read(std::string& bytes) = 0;
  /// Skips bytes without reading them. Returns false if it cannot, as in a pipe or a compressed
  /// file.
  virtual bool skip(std::uint64_t count) = 0;
  /// Whether the bytes so far end within a compressed member.
  [[nodiscard]] virtual bool cutShort() const = 0;
  [[nodiscard]] virtual int descriptor() const = 0;
};

/// The path says whether the file is compressed.
class FileBytes final : public ByteSource {
 public:
  /// `-` is stdin.
  explicit FileBytes(const std::string& path);
  /// Reads a regular file from its start, whatever others do with the descriptor.
  FileBytes(std::string path, SharedDescriptor file);

  std::optional<bool> read(std::string& bytes) override;
  bool skip(std::uint64_t count) override;
  [[nodiscard]] bool cutShort() const override {
    return decompressor_ && decompressor_->withinMember();
  }
  [[nodiscard]] int descriptor() const override { return file_->get(); }

  [[nodiscard]] const std::string& path() const { return path_; }
  /// How many bytes of the file have been read or skipped, before decompression.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  std::optional<bool> readRaw(std::string& bytes);

  std::string path_;
  SharedDescriptor file_;
  bool shared_ = true;
  std::uint64_t offset_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
};

}  // namespace osprey::detail
