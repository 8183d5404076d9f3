// What a `Codec` writes to and reads from. docs/records.md gives the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace osprey {

/// Specialise this for a type that Osprey cannot encode on its own, with
/// `static void encode(const T&, Writer&)` and `static T decode(Reader&)`.
template <class T>
struct Codec {};

class Writer {
 public:
  /// Exact bytes read back as the same value. Canonical bytes are the same for all values that are
  /// one key: they drop the sign of zero, the kind of a NaN and the order of a hash table.
  enum class Form : std::uint8_t { Exact, Canonical };

  /// Appends to `bytes`, which must outlive the writer.
  explicit Writer(std::string& bytes, Form form = Form::Exact) : bytes_{&bytes}, form_{form} {}

  /// Any encodable value.
  template <class T>
  void write(const T& value);
  void writeBytes(std::string_view bytes) { bytes_->append(bytes); }
  /// In one byte if it is below 128.
  void writeSize(std::uint64_t size);

  [[nodiscard]] Form form() const { return form_; }

 private:
  std::string* bytes_;
  Form form_;
};

/// Throws `Error` if the bytes end early or cannot be what was asked for.
class Reader {
 public:
  /// `bytes` must outlive the reader.
  explicit Reader(std::string_view bytes) : rest_{bytes} {}

  template <class T>
  [[nodiscard]] T read();
  [[nodiscard]] std::string_view readBytes(std::size_t count);
  [[nodiscard]] std::uint64_t readSize();

  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
};

namespace detail {

/// Reads which of `count` alternatives follows.
std::size_t readChoice(Reader& reader, std::size_t count);

}  // namespace detail
}  // namespace osprey
