#include "files/input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <osprey/config/error.hpp>
#include <osprey/runtime/event.hpp>

#include "files/listing.hpp"

namespace osprey::detail {
namespace {

constexpr unsigned bytesPerRead = 1U << 16U;

iconv_t openConverter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) != -1) return converter;
  throw UsageError{
      fmt::format("there is no encoding '{}': iconv --list shows the names", encoding)};
}

}  // namespace

void checkEncoding(const std::string& encoding) { iconv_close(openConverter(encoding)); }

Input::Input(std::string path, std::string encoding)
    : path_{std::move(path)},
      encoding_{std::move(encoding)},
      // Without O_NONBLOCK, opening a named pipe would wait for a writer, deaf to a stop.
      descriptor_{path_ == standardStream
                      ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  if (!descriptor_) refuseToRead(path_, lastError().message());
  if (!encoding_.empty()) converter_.reset(openConverter(encoding_));
  if (!isCompressed(path_)) return;
  fcntl(descriptor(), F_SETFL, 0);  // zlib needs reads that wait
  gzip_.reset(gzdopen(fcntl(descriptor(), F_DUPFD_CLOEXEC, 0), "r"));
  if (!gzip_) refuseToRead(path_, lastError().message());
}

std::optional<bool> Input::read(std::string& text) {
  const std::size_t before = text.size();
  const std::optional<bool> more = readBytes(converter_ ? unconverted_ : text);
  if (converter_) convert(text);
  const std::size_t count = text.size() - before;
  if (wanted_ > offset_) text.erase(before, wanted_ - offset_);
  offset_ += count;
  return more;
}

std::optional<bool> Input::readBytes(std::string& bytes) {
  if (!waitReadable({descriptor()}, Duration::zero())) return std::nullopt;
  const std::size_t before = bytes.size();
  bytes.resize(before + bytesPerRead);
  if (gzip_) gzclearerr(gzip_.get());  // the file may have grown
  const ssize_t count = gzip_ ? gzread(gzip_.get(), &bytes[before], bytesPerRead)
                              : ::read(descriptor(), &bytes[before], bytesPerRead);
  const std::error_code error = lastError();
  bytes.resize(before + std::max<ssize_t>(count, 0));

  int fault = Z_OK;
  if (gzip_) gzerror(gzip_.get(), &fault);
  cutShort_ = fault == Z_BUF_ERROR || (cutShort_ && count == 0);
  if (fault == Z_DATA_ERROR) refuseToRead(path_, "its compressed data is damaged");
  if (count >= 0) return count > 0;
  if (error == std::errc::interrupted || error == std::errc::operation_would_block)
    return std::nullopt;
  refuseToRead(path_, error.message());
}

void Input::convert(std::string& text) {
  constexpr std::size_t mostGrowth = 16;
  char* from = unconverted_.data();
  std::size_t left = unconverted_.size();
  std::size_t room = left * mostGrowth;
  text.resize(text.size() + room);
  char* to = text.data() + text.size() - room;
  const bool failed =
      iconv(converter_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1) &&
      errno == EILSEQ;
  text.resize(text.size() - room);
  converted_ += unconverted_.size() - left;
  unconverted_.erase(0, unconverted_.size() - left);
  if (failed)
    refuseToRead(path_, fmt::format("it is not {} at byte {}", encoding_, converted_ + 1));
}

void Input::skipTo(std::uint64_t offset) {
  wanted_ = offset;
  if (!gzip_ && !converter_ &&
      lseek(descriptor(), static_cast<off_t>(offset - offset_), SEEK_CUR) >= 0) {
    offset_ = offset;
  }
}

void Input::expectEnd() const {
  if (cutShort_) refuseToRead(path_, "its compressed data is cut short");
  if (!unconverted_.empty())
    refuseToRead(path_, fmt::format("it ends within a character of {}", encoding_));
}

}  // namespace osprey::detail
