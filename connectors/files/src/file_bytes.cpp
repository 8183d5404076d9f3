#include "file_bytes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <osprey/detail/core/event.hpp>

#include "files/listing.hpp"

namespace osprey::detail {
namespace {

constexpr std::size_t bytesPerRead = 1U << 16U;

SharedDescriptor openInput(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer, and ignore a stop.
  Descriptor file{path == standardStream ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file) refuseToRead(path, lastError().message());
  return std::make_shared<const Descriptor>(std::move(file));
}

}  // namespace

FileBytes::FileBytes(const std::string& path) : FileBytes{path, openInput(path)} {
  shared_ = false;
}

FileBytes::FileBytes(std::string path, SharedDescriptor file)
    : path_{std::move(path)}, file_{std::move(file)}, decompressor_{decompressorFor(path_)} {}

std::optional<bool> FileBytes::read(std::string& bytes) {
  if (!decompressor_) return readRaw(bytes);
  while (decompressor_->decompress(bytes, bytesPerRead) == 0) {
    std::string raw;
    const std::optional<bool> more = readRaw(raw);
    if (more != true) return more;
    if (offset_ == raw.size() && !decompressor_->recognises(raw)) {  // a browser has unpacked it
      decompressor_.reset();
      bytes += raw;
      break;
    }
    decompressor_->feed(std::move(raw));
  }
  return true;
}

std::optional<bool> FileBytes::readRaw(std::string& bytes) {
  if (!shared_ && !waitReadable({descriptor()}, Duration::zero())) return std::nullopt;
  const std::size_t before = bytes.size();
  bytes.resize(before + bytesPerRead);
  const ssize_t count =
      shared_ ? pread(descriptor(), &bytes[before], bytesPerRead, static_cast<off_t>(offset_))
              : ::read(descriptor(), &bytes[before], bytesPerRead);
  const std::error_code error = lastError();
  bytes.resize(before + std::max<ssize_t>(count, 0));
  offset_ += bytes.size() - before;
  if (count >= 0) return count > 0;
  if (error == std::errc::interrupted || error == std::errc::operation_would_block)
    return std::nullopt;
  refuseToRead(path_, error.message());
}

bool FileBytes::skip(std::uint64_t count) {
  if (decompressor_ || (!shared_ && lseek(descriptor(), static_cast<off_t>(count), SEEK_CUR) < 0))
    return false;
  offset_ += count;
  return true;
}

}  // namespace osprey::detail
