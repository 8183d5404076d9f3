#include "output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <osprey/detail/dsl/operators/print.hpp>

#include "files/listing.hpp"
#include "text_input.hpp"

namespace osprey::detail {
namespace {

bool endsWithinLine(const std::string& path) {
  const TextInput input{path};
  char last = '\n';
  const off_t size = lseek(input.descriptor(), 0, SEEK_END);
  return size > 0 && pread(input.descriptor(), &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

OutputFile::OutputFile(std::string path, bool appends, Disk& disk,
                       std::optional<std::uint64_t> length)
    : path_{std::move(path)},
      appends_{appends || length},
      endsAtSyncPoint_{length && !appends},
      disk_{&disk} {
  if (path_ == standardStream) return;
  if (path_ == "/dev/stderr") {  // opened anew, a file that it stands for would be emptied
    descriptor_ = Descriptor{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    if (!descriptor_) check(lastError());
    return;
  }
  constexpr mode_t anyone = 0666;
  descriptor_ = Descriptor{
      open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (appends_ ? O_APPEND : 0), anyone)};
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) check(lastError());
  regular_ = S_ISREG(status.st_mode);
  if (!appends_ || !regular_) return;
  if (length && ftruncate(descriptor_.get(), static_cast<off_t>(*length)) != 0) check(lastError());
  TextInput existing{path_};
  while (firstLine_.find('\n') == std::string::npos && existing.read(firstLine_).value_or(true)) {
  }
  firstLine_ = firstLine_.substr(0, firstLine_.find_first_of("\r\n"));
}

OutputFile::~OutputFile() {
  if (compressor_) std::ignore = disk_->write(descriptor_.get(), compressor_->finish());
}

void OutputFile::begin() {
  if (std::exchange(begun_, true)) return;
  if (regular_ && !appends_ && ftruncate(descriptor_.get(), 0) != 0) check(lastError());
  if (regular_ && appends_ && !endsAtSyncPoint_) completeExisting();
}

void OutputFile::completeExisting() {
  if (!isCompressed(path_)) {
    if (endsWithinLine(path_)) append("\n");
    return;
  }
  const CompressionRepair repair = planRepair(path_);
  if (ftruncate(descriptor_.get(), static_cast<off_t>(repair.cut.offset)) != 0) check(lastError());
  check(disk_->write(descriptor_.get(), repair.cut.ending));
  if (!repair.rest.empty()) append(repair.rest);
  if (repair.endsWithinLine) append("\n");
}

void OutputFile::append(std::string_view text) {
  synced_ = false;
  if (!compressor_) compressor_ = compressorFor(path_);
  check(compressor_ ? disk_->write(descriptor_.get(), compressor_->compress(text))
                    : disk_->write(descriptor_.get(), text));
  // The disk then works beside the job, and a sync has little left to wait for. Only a sync reports
  // the errors.
  constexpr std::size_t bytesBetweenWritebacks = 8U << 20U;
  notWrittenBack_ += text.size();
  if (regular_ && notWrittenBack_ >= bytesBetweenWritebacks) {
    sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    notWrittenBack_ = 0;
  }
}

bool OutputFile::write(std::string_view text) {
  if (!descriptor_) return writeToStdout(text);
  if (text.empty()) return true;
  begin();
  append(text);
  return true;
}

// A compressed file may be several members in a row, and can be cut between two.
std::uint64_t OutputFile::sync() {
  if (regular_ && appends_ && isCompressed(path_)) begin();  // a repair may change its last bytes
  if (compressor_)
    check(disk_->write(descriptor_.get(), std::exchange(compressor_, nullptr)->finish()));
  if (!regular_ || (!begun_ && !appends_)) return 0;
  // Some file systems report a full disk only now.
  if (!std::exchange(synced_, true)) check(disk_->sync(descriptor_.get()));
  if (!std::exchange(nameSynced_, true)) check(disk_->syncParentFolder(path_));
  return lseek(descriptor_.get(), 0, SEEK_END);
}

void OutputFile::finish() {
  if (!descriptor_) return;
  synced_ &= begun_;
  begin();
  if (isCompressed(path_) && lseek(descriptor_.get(), 0, SEEK_END) == 0) append({});
  sync();
}

void OutputFile::check(std::error_code error) const { checkWrite(path_, error); }

}  // namespace osprey::detail
