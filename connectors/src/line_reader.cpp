#include "line_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <osprey/runtime/event.hpp>
#include <system_error>

namespace osprey::detail {
namespace {

constexpr std::size_t bytesPerRead = 1U << 16U;
constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

int openToRead(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer, deaf to a stop.
  const int descriptor = path == stdinPath ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) refuseToRead(path, std::generic_category().message(errno));
  return descriptor;
}

}  // namespace

// A later block starts one byte early, to see whether a line ends just before it.
LineReader::LineReader(std::string path, const Block& block, std::size_t maxLineBytes)
    : path_{std::move(path)},
      maxLineBytes_{maxLineBytes},
      descriptor_{openToRead(path_)},
      end_{block.end},
      skipping_{block.begin > 0},
      position_{skipping_ ? block.begin - 1 : 0} {
  if (skipping_) lseek(descriptor_, static_cast<off_t>(position_), SEEK_SET);
}

LineReader::~LineReader() { close(descriptor_); }

Poll LineReader::next(Collector<std::string>& out) {
  const std::size_t searched = pending_.size();
  const std::optional<std::size_t> count = read();
  if (!count) return Poll::Idle;
  if (*count == 0) {
    takeRest(out);
    return Poll::Done;
  }

  const std::string_view text = pending_;
  std::size_t start = 0;
  for (std::size_t end = text.find('\n', searched);
       end != std::string_view::npos && position_ < end_; end = text.find('\n', start)) {
    take(text.substr(start, end - start), out);
    start = end + 1;
  }
  pending_.erase(0, start);
  if (skipping_) position_ += std::exchange(pending_, {}).size();
  if (position_ >= end_) return Poll::Done;
  check(pending_);
  return Poll::More;
}

std::optional<std::size_t> LineReader::read() {
  if (!waitReadable({descriptor_}, Duration::zero())) return std::nullopt;
  const std::size_t before = pending_.size();
  pending_.resize(before + bytesPerRead);
  const ssize_t count = ::read(descriptor_, &pending_[before], bytesPerRead);
  const int cause = errno;
  pending_.resize(before + std::max<ssize_t>(count, 0));
  if (count >= 0) return count;
  if (cause == EINTR || cause == EAGAIN) return std::nullopt;
  refuseToRead(path_, std::generic_category().message(cause));
}

void LineReader::take(std::string_view line, Collector<std::string>& out) {
  const std::size_t length = line.size() + 1;
  if (!std::exchange(skipping_, false)) {
    check(line);
    if (position_ == 0 && line.starts_with(byteOrderMark)) line.remove_prefix(byteOrderMark.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    out.push(line);
  }
  position_ += length;
}

void LineReader::takeRest(Collector<std::string>& out) {
  std::string_view rest = pending_;
  if (position_ == 0) {
    if (rest == byteOrderMark) return;
    // The input has no LF at all, so any CR in it ends a line.
    for (std::size_t end = 0; (end = rest.find('\r')) != std::string_view::npos;) {
      take(rest.substr(0, end), out);
      rest.remove_prefix(end + 1);
    }
  }
  if (!rest.empty()) take(rest, out);
}

void LineReader::check(std::string_view line) const {
  if (line.size() - (line.ends_with('\r') ? 1 : 0) > maxLineBytes_) {
    refuseToRead(path_, fmt::format("the line at byte {} is longer than {} bytes, the limit that "
                                    "maxLineBytes sets",
                                    position_, maxLineBytes_));
  }
  if (position_ > 0) return;
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) {
    refuseToRead(path_, "it is UTF-16; save it as UTF-8, or pipe it through iconv -f UTF-16");
  }
  if (line.starts_with("\x1F\x8B")) refuseToRead(path_, "it is compressed; pipe it through zcat");
}

}  // namespace osprey::detail
