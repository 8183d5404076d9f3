// Reads the records of one file or pipe: first its start, and then any ranges of it, in order.
#pragma once

#include <osprey/detail/kit/formats/file_layout.hpp>

#include "text_input.hpp"

namespace osprey::detail {

/// How long an input must be silent before the lines that are held count as a whole record.
inline constexpr Duration silenceThatEndsRecord = std::chrono::seconds{1};

class FileReader {
 public:
  /// For a file that is read to its end. `decoding` must outlive the reader.
  FileReader(const std::string& path, const ReadSpec& decoding);
  /// For a file that grows. A last line without a line end is held until its end arrives.
  /// `lastHeader` is passed to `findLayout`.
  FileReader(TextInput input, const ReadSpec& decoding, std::string lastHeader);

  /// Makes `readAs` possible. Call it before the first read.
  void keepHead() { keptHead_.emplace(); }
  /// Goes on from the same position with other options. Throws `Error`, and changes nothing, if the
  /// start of the input does not fit them.
  void readAs(const ReadSpec& decoding);

  /// Selects the records to read next: those from `from` on that start before the offset `limit`.
  void goTo(Position from, std::uint64_t limit = RecordSplitter::noLimit);

  /// Reads one chunk without blocking. Returns `Done` at the limit, or at the current end of the
  /// file. If `output` is null, the records are skipped.
  Poll next(RecordOutput* output) { return deliver(fetch(), output); }
  // The two halves of `next`, for a caller that checks the file in between.
  std::optional<bool> fetch() { return input_.read(splitter_ ? splitter_->buffer() : head_); }
  Poll deliver(std::optional<bool> fetched, RecordOutput* output);

  /// Skips the records that start before `offset`. It must not be used on a pipe.
  Position skipTo(std::uint64_t offset);
  /// Treats a growing file as ended, and pushes the text that is still held.
  void flush(RecordOutput& output);
  /// With `recordsStartWith`: pushes the complete lines that wait for the next record's start.
  void flushLines(RecordOutput& output);
  /// Frees the memory that it does not need while it waits.
  void shrink();

  /// Whether it holds text that is not yet a complete record.
  [[nodiscard]] bool holdsText() const { return input_.offset() > offset(); }
  [[nodiscard]] bool holdsLines() const { return splitter_ && splitter_->holdsLines(); }
  /// Returns null until enough of the file has been read to know its layout.
  [[nodiscard]] const FileLayout* layout() const { return layout_ ? &*layout_ : nullptr; }
  [[nodiscard]] Position position() const;
  [[nodiscard]] int descriptor() const { return input_.descriptor(); }

 private:
  [[nodiscard]] std::uint64_t offset() const {
    return splitter_ ? splitter_->position().offset : wanted_.offset;
  }
  /// Warns once if rows are held back until more input arrives, because that input may never come.
  void warnIfRowsHeld();
  void splitRecords(RecordOutput* output, bool ended);
  void restartSplitter(std::string text, const RecordSplitter::Rules& rules);

  const ReadSpec* decoding_;
  bool grows_ = true;
  TextInput input_;
  std::string name_;
  std::string lastHeader_;
  std::string head_;                     // until the layout is known
  std::optional<std::string> keptHead_;  // the text that the layout was found from
  std::optional<FileLayout> layout_;
  std::optional<RecordSplitter> splitter_;
  Position wanted_;
  std::uint64_t limit_ = RecordSplitter::noLimit;
  std::chrono::steady_clock::time_point lastChunk_;
  bool warned_ = false;
};

}  // namespace osprey::detail
