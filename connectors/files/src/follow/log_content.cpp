#include "follow/log_content.hpp"

#include <unistd.h>

#include <osprey/core/bytes.hpp>
#include <osprey/detail/values/text.hpp>

#include "files/listing.hpp"

namespace osprey::detail::follow {
namespace {

constexpr std::size_t window = ContentDigest::window;

ContentDigest digestOfEnds(std::uint64_t length, std::string_view head, std::string_view tail) {
  if (length == 0) return {};
  const std::string_view firstLine = head.substr(0, std::min(head.find('\n'), head.size()) + 1);
  return {length, hashBytes(firstLine), hashBytes(head), hashBytes(tail)};
}

std::string_view tailOf(std::string_view content) {
  return content.substr(content.size() - std::min(content.size(), window));
}

}  // namespace

std::size_t codeUnitOf(const ReadOptions& options) {
  const std::string name = options.encoding.value_or("");
  const auto startsWith = [&](std::string_view family) {
    return sameName(name.substr(0, name.find_last_of("0123456789") + 1), family);
  };
  if (startsWith("utf32") || startsWith("ucs4")) return 4;
  return startsWith("utf16") || startsWith("ucs2") ? 2 : 1;
}

ContentDigest digestOf(std::string_view content) {
  return digestOfEnds(content.size(), content.substr(0, window), tailOf(content));
}

bool isDistinctive(const ContentDigest& digest) {
  constexpr std::uint64_t shortest = 128;
  return digest.length >= window || (digest.length >= shortest && digest.firstLine != digest.head);
}

LogContent::LogContent(const std::string& path, SharedDescriptor file, std::size_t codeUnit)
    : bytes_{path, std::move(file)}, compressed_{isCompressed(path)}, codeUnit_{codeUnit} {}

std::optional<bool> LogContent::read(std::string& bytes) {
  if (!compressed_ && !skipHole()) return false;
  const std::size_t start = bytes.size();
  const std::optional<bool> more = bytes_.read(bytes);
  if (compressed_) {
    dropHole(bytes, start);
    updateHeadAndTail(std::string_view{bytes}.substr(start));
  } else {
    length_ += bytes.size() - start;
  }
  return more;
}

bool LogContent::skip(std::uint64_t count) {
  if (compressed_ || !skipHole()) return false;
  length_ += count;
  return bytes_.skip(count);
}

bool LogContent::skipHole() {
  for (std::uint64_t offset = 0; !begun_;) {
    const std::string bytes = bytesAt(offset, window);
    if (bytes.empty()) return false;
    if (const std::size_t first = bytes.find_first_not_of('\0'); first != std::string::npos) {
      hole_ = (offset + first) / codeUnit_ * codeUnit_;
      begun_ = bytes_.skip(hole_);
    } else {
      offset += bytes.size();
      const off_t data = lseek(descriptor(), static_cast<off_t>(offset), SEEK_DATA);
      if (data < 0 && errno == ENXIO) return false;
      if (data > 0) offset = data;
    }
  }
  return true;
}

void LogContent::dropHole(std::string& bytes, std::size_t start) {
  if (begun_) return;
  const std::size_t first = std::min(bytes.find_first_not_of('\0', start), bytes.size());
  hole_ += first - start;
  begun_ = first < bytes.size();
  const std::size_t partOfCharacter = begun_ ? hole_ % codeUnit_ : 0;
  hole_ -= partOfCharacter;
  bytes.replace(start, first - start, partOfCharacter, '\0');
}

void LogContent::updateHeadAndTail(std::string_view content) {
  length_ += content.size();
  head_ += content.substr(0, window - head_.size());
  tail_ += tailOf(content);
  tail_.erase(0, tail_.size() - tailOf(tail_).size());
}

ContentDigest LogContent::digest() const {
  if (compressed_) return digestOfEnds(length_, head_, tail_);
  const std::size_t count = std::min<std::uint64_t>(length_, window);
  return digestOfEnds(length_, bytesAt(hole_, count), bytesAt(hole_ + length_ - count, count));
}

Probe LogContent::probe(std::uint64_t length) && {
  bool hasMore = false;
  if (compressed_) {
    for (std::string bytes; !hasMore && bytes_.read(bytes) == true; bytes.clear()) {
      dropHole(bytes, 0);
      hasMore = bytes.size() > length - length_;
      updateHeadAndTail(std::string_view{bytes}.substr(0, length - length_));
    }
  } else if (skipHole()) {
    const std::uint64_t size = std::max(describeFile({}, descriptor()).size, hole_) - hole_;
    length_ = std::min(length, size);
    hasMore = size > length;
  }
  return {digest(), hole_, hasMore,
          !hasMore && compressed_ && (cutShort() || bytes_.offset() == 0)};
}

std::string LogContent::bytesAt(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  const ssize_t got = pread(descriptor(), bytes.data(), count, static_cast<off_t>(offset));
  if (got < 0) refuseToRead(bytes_.path(), lastError().message());
  bytes.resize(got);
  return bytes;
}

}  // namespace osprey::detail::follow
