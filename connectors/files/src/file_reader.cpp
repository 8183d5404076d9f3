#include "file_reader.hpp"

#include <osprey/detail/core/log.hpp>
#include <osprey/detail/kit/bad_records.hpp>

#include "files/listing.hpp"

namespace osprey::detail {

FileReader::FileReader(const std::string& path, const ReadSpec& decoding)
    : FileReader{TextInput{path, decoding.options.encoding.value_or("")}, decoding, {}} {
  grows_ = false;
}

FileReader::FileReader(TextInput input, const ReadSpec& decoding, std::string lastHeader)
    : decoding_{&decoding},
      input_{std::move(input)},
      name_{input_.path() == standardStream ? "stdin" : input_.path()},
      lastHeader_{std::move(lastHeader)} {}

Position FileReader::position() const {
  if (!splitter_ || !layout_) return wanted_;
  Position position = splitter_->position();
  position.previousTimes = layout_->decoder->previousTimes;
  return position;
}

void FileReader::readAs(const ReadSpec& decoding) {
  if (layout_ && splitter_ && keptHead_) {
    std::optional<FileLayout> layout;
    try {
      layout = findLayout(*keptHead_, true, decoding);
    } catch (const DecodeError& error) {
      refuseToRead(input_.path(), error.describe());
    }
    if (!layout) refuseToRead(input_.path(), "its start has no header");
    wanted_ = position();
    layout_ = std::move(layout);
    restartSplitter(std::move(splitter_->buffer()), layout_->rules);
  }
  decoding_ = &decoding;
}

void FileReader::goTo(Position from, std::uint64_t limit) {
  limit_ = limit;
  if (from.offset <= offset()) return;
  wanted_ = std::move(from);
  if (splitter_ && layout_) restartSplitter(std::move(splitter_->buffer()), layout_->rules);
}

/// `text` must be the most recent text that was read from the input.
void FileReader::restartSplitter(std::string text, const RecordSplitter::Rules& rules) {
  text.erase(0, wanted_.offset - (input_.offset() - text.size()));
  if (wanted_.offset > input_.offset()) input_.skipTo(wanted_.offset);
  if (layout_) layout_->decoder->previousTimes = wanted_.previousTimes;
  splitter_.emplace(rules, wanted_, std::move(text));
}

Poll FileReader::deliver(std::optional<bool> fetched, RecordOutput* output) {
  if (!fetched || (!*fetched && grows_)) warnIfRowsHeld();
  if (!fetched) {
    if (output != nullptr && std::chrono::steady_clock::now() - lastChunk_ >= silenceThatEndsRecord)
      flushLines(*output);
    return Poll::Idle;
  }
  lastChunk_ = std::chrono::steady_clock::now();
  const bool ended = !*fetched && !grows_;
  if (ended) input_.expectEnd();
  splitRecords(output, ended);
  return *fetched && (!splitter_ || offset() < limit_) ? Poll::More : Poll::Done;
}

Position FileReader::skipTo(std::uint64_t offset) {
  limit_ = offset;
  while (next(nullptr) != Poll::Done) {
  }
  limit_ = RecordSplitter::noLimit;
  return position();
}

void FileReader::flush(RecordOutput& output) {
  if (splitter_ || !head_.empty()) splitRecords(&output, true);
}

void FileReader::flushLines(RecordOutput& output) {
  if (layout_ && splitter_ && splitter_->holdsLines())
    detail::deliver(output, *layout_, name_, splitter_->takeHeldLines());
}

void FileReader::shrink() {
  input_.shrink();
  head_.shrink_to_fit();
  if (splitter_) splitter_->shrink();
}

void FileReader::warnIfRowsHeld() {
  if (warned_) return;
  std::string cause;
  if (grows_ && splitter_ && splitter_->holdsLinesInQuote()) {
    cause = fmt::format("a quote on line {} is closed", position().line);
  } else if (!layout_ && std::ranges::count(head_, '\n') > 1) {
    try {
      findLayout(head_, true, *decoding_);
      cause = "it shows which is its header; headerLine(1) says that it is the first" +
              configKeyHint("headerLine=1");
    } catch (const DecodeError& error) {
      cause = "it has a header that fits: " + error.describe();
    }
  }
  warned_ = !cause.empty();
  if (warned_) logWarning(fmt::format("the rows of {} are held until {}", name_, cause));
}

void FileReader::splitRecords(RecordOutput* output, bool ended) {
  if (!layout_) {
    try {
      layout_ = findLayout(head_, ended, *decoding_, lastHeader_);
    } catch (const DecodeError& error) {
      refuseToRead(input_.path(), error.describe());
    }
    if (!layout_) return;
    if (keptHead_) keptHead_ = head_;
    if (wanted_.offset <= layout_->start.offset) wanted_ = layout_->start;
    restartSplitter(std::move(head_), layout_->rules);
  }
  if (!splitter_ || !layout_) return;
  const FileLayout& layout = *layout_;
  const auto take = [&, &decoder = *layout.decoder](std::string_view text, std::uint64_t line) {
    try {
      output->take(decoder, text);
    } catch (const DecodeError& error) {
      reject(*output, {name_, line}, text, error);
    }
  };
  while (const std::optional<RecordSplitter::RawRecord> raw = splitter_->next(ended, limit_)) {
    if (output != nullptr) detail::deliver(*output, layout, name_, *raw);
    output != nullptr ? splitter_->forEachSimple(limit_, take) : splitter_->skipSimple(limit_);
  }
}

}  // namespace osprey::detail
