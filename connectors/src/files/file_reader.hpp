// Reads the records of one file or pipe: first its head, and then any stretches of it, in order.
#pragma once

#include "files/input.hpp"
#include "formats/layout.hpp"

namespace osprey::detail {

class FileReader {
 public:
  /// A file that `grows` keeps a last line with no end for later. `decoding` must outlive the
  /// reader.
  FileReader(std::string path, const Decoding& decoding, bool grows = false);

  /// What is read next is the records from `from` on that start before the offset `limit`.
  void goTo(Position from, std::uint64_t limit = Cutter::noLimit);

  /// Reads once, without blocking. `Done` at the limit, or at the end of what the file holds now.
  /// With no intake, the records are passed over.
  Poll next(Intake* intake);
  /// Passes over the records that start before `offset`. It is for files, not pipes.
  Position skipTo(std::uint64_t offset);
  /// Takes what has been read of a growing file as whole.
  void flush(Intake& intake);

  [[nodiscard]] Position position() const { return cutter_ ? cutter_->position() : wanted_; }
  [[nodiscard]] int descriptor() const { return input_.descriptor(); }

 private:
  /// The input has run dry, perhaps for good, so a wait for more of it must not be silent.
  void remarkIfHeld();
  void cut(Intake* intake, bool ended);
  void restartCutter(std::string text, const Cutter::Rules& rules);

  const Decoding* decoding_;
  bool grows_;
  Input input_;
  std::string name_;
  std::string head_;  // until the layout is known
  std::optional<Layout> layout_;
  std::optional<Cutter> cutter_;
  Position wanted_;
  std::uint64_t limit_ = Cutter::noLimit;
  bool remarked_ = false;
};

}  // namespace osprey::detail
