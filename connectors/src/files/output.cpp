#include "files/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <osprey/dsl/operators/print.hpp>

#include "files/input.hpp"
#include "files/listing.hpp"

namespace osprey::detail {
namespace {

bool endsWithinLine(const std::string& path) {
  const Input input{path};
  char last = '\n';
  const off_t size = lseek(input.descriptor(), 0, SEEK_END);
  return size > 0 && pread(input.descriptor(), &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

Output::Output(std::string path, bool appends) : path_{std::move(path)}, appends_{appends} {
  if (path_ == standardStream) return;
  if (path_ == "/dev/stderr") {  // opened anew, a file that it stands for would be emptied
    descriptor_ = Descriptor{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    if (!descriptor_) check(lastError());
    return;
  }
  constexpr mode_t anyone = 0666;
  descriptor_ = Descriptor{
      open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (appends ? O_APPEND : 0), anyone)};
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) check(lastError());
  regular_ = S_ISREG(status.st_mode);
  if (!appends || !regular_) return;
  Input existing{path_};
  while (firstLine_.find('\n') == std::string::npos && existing.read(firstLine_).value_or(true)) {
  }
  firstLine_ = firstLine_.substr(0, firstLine_.find_first_of("\r\n"));
}

void Output::begin() {
  if (std::exchange(begun_, true)) return;
  if (regular_ && !appends_ && ftruncate(descriptor_.get(), 0) != 0) check(lastError());
  if (isCompressed(path_)) {
    gzip_.reset(gzdopen(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0), "w"));
    if (!gzip_) check(lastError());
  } else if (regular_ && appends_ && endsWithinLine(path_)) {
    check(writeAll(descriptor_.get(), "\n"));
  }
}

bool Output::write(std::string_view text) {
  if (!descriptor_) return writeToStdout(text);
  begin();
  if (!gzip_) {
    check(writeAll(descriptor_.get(), text));
  } else if (!text.empty() && (gzfwrite(text.data(), 1, text.size(), gzip_.get()) != text.size() ||
                               gzflush(gzip_.get(), Z_SYNC_FLUSH) != Z_OK)) {
    check(lastError());
  }
  return true;
}

void Output::finish() {
  if (!descriptor_) return;
  begin();
  if (gzip_ && gzclose(gzip_.release()) != Z_OK) check(lastError());
  // Some file systems report a full disk only now.
  if (regular_ && fdatasync(descriptor_.get()) != 0 && errno != EINVAL) check(lastError());
}

void Output::check(std::error_code error) const {
  if (error) throw Error{fmt::format("cannot write '{}': {}", path_, error.message())};
}

}  // namespace osprey::detail
