#include <fcntl.h>
#include <unistd.h>

#include <osprey/connectors/read_lines.hpp>

#include "line_reader.hpp"

namespace osprey {
namespace detail {

struct LineSpout::Progress {
  explicit Progress(const Blocks& own) : blocks{own} {}

  Blocks blocks;
  std::optional<LineReader> reader;
  std::optional<std::uint64_t> file;  // of the last block
};

LineSpout::LineSpout(const std::vector<std::string>& paths, std::size_t maxLineBytes)
    : listing_{std::make_shared<Listing>(paths)}, maxLineBytes_{maxLineBytes} {}

void LineSpout::configure(Configurer& configurer) const {
  configurer.kind("ReadLinesProducer").splittable();
  if (std::ranges::count(listing_->paths(), stdinPath) > 0) {
    // Later, one of the job's own descriptors would have taken its number.
    if (fcntl(STDIN_FILENO, F_GETFD) < 0) refuseToRead(stdinPath, "it is closed");
    configurer.single("stdin is read in order; call shuffle() to spread what follows");
  }
}

void LineSpout::setup(const TaskContext& task) {
  progress_ =
      std::make_shared<Progress>(Blocks{listing_->files(), task.index(), task.parallelism()});
}

Poll LineSpout::next(Collector<std::string>& out) {
  std::optional<LineReader>& reader = progress_->reader;
  if (!reader) {
    std::optional<std::uint64_t>& file = progress_->file;
    if (!file) out.openSplits(progress_->blocks.files());
    const std::optional<Block> block = progress_->blocks.next();
    if (!block) return Poll::Done;
    if (file && file != block->file) out.endSplit(*file);
    file = block->file;
    reader.emplace(listing_->files()[block->file].path, *block, maxLineBytes_);
    out.enterSplit(block->file);
  }
  const Poll answer = reader->next(out);
  if (answer != Poll::Done) return answer;
  reader.reset();
  return Poll::More;
}

int LineSpout::waitOn() const {
  const std::optional<LineReader>& reader = progress_->reader;
  return reader ? reader->descriptor() : -1;
}

}  // namespace detail

LineSource LineSource::maxLineBytes(std::size_t bytes) const {
  LineSource changed = *this;
  changed.maxLineBytes_ = bytes;
  return changed;
}

LineSource::LineSource(std::vector<std::string> paths) : paths_{std::move(paths)} {
  if (paths_.empty()) throw UsageError{"no input: give a file, a glob, a folder, or - for stdin"};
}

}  // namespace osprey
