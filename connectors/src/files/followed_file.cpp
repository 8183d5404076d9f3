#include "files/followed_file.hpp"

#include <unistd.h>

namespace osprey::detail {

void FollowedFile::seen(const InputFile& file) {
  saved_->path = file.path;
  if (!isOpen()) note(file);
}

void FollowedFile::note(const InputFile& file) {
  if (file.size != size_ || file.modified != modified_) atEnd_ = false;
  size_ = file.size;
  modified_ = file.modified;
}

void FollowedFile::open() {
  struct stat status{};
  const auto isThis = [&] {
    return describeFile({}, status).deviceAndInode == saved_->deviceAndInode;
  };
  std::unique_ptr<FileReader> reader;
  try {
    reader = std::make_unique<FileReader>(saved_->path, *decoding_, true);
  } catch (const Error&) {
    if (stat(saved_->path.c_str(), &status) == 0 && isThis()) throw;
    return;
  }
  fstat(reader->descriptor(), &status);
  if (!isThis()) return;
  reader_ = std::move(reader);
  reader_->goTo(saved_->position);
  watch_ = watcher_->watchFile(reader_->descriptor());
}

void FollowedFile::close() {
  if (isOpen()) watcher_->forget(watch_);
  reader_.reset();
}

bool FollowedFile::changed() {
  struct stat status{};
  if (fstat(reader_->descriptor(), &status) != 0) refuseToRead(saved_->path, lastError().message());
  note(describeFile({}, status));
  deleted_ = status.st_nlink == 0;
  return !atEnd_;
}

FollowedFile::Step FollowedFile::step(Intake* intake) {
  // The size alone would miss a file that was emptied and has already grown again.
  std::string start(firstBytes, '\0');
  start.resize(std::max<ssize_t>(pread(reader_->descriptor(), start.data(), start.size(), 0), 0));
  if (size_ < saved_->bytesRead || !start.starts_with(saved_->firstBytes)) return Step::Truncated;
  saved_->firstBytes = std::move(start);
  saved_->modified = modified_;

  atEnd_ = reader_->next(intake) == Poll::Done;
  saved_->position = reader_->position();
  saved_->bytesRead = std::min<std::uint64_t>(lseek(reader_->descriptor(), 0, SEEK_CUR), size_);
  return atEnd_ ? Step::AtEnd : Step::Read;
}

void FollowedFile::flush(Intake& intake) {
  reader_->flush(intake);
  saved_->position = reader_->position();
}

void FollowedFile::rewind() {
  close();
  *saved_ = {.path = saved_->path, .deviceAndInode = saved_->deviceAndInode, .modified = modified_};
  atEnd_ = false;
}

}  // namespace osprey::detail
