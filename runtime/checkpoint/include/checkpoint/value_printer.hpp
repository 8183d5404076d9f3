// Prints encoded values as JSON, by the type that a checkpoint has saved with them.
#pragma once

#include <functional>
#include <map>
#include <osprey/core/bytes.hpp>
#include <osprey/detail/core/saved_form.hpp>

namespace osprey::detail {

/// By the word of a type with a `Codec`, or the whole text of a list: reads one value, and appends
/// it as JSON.
using TypePrinters = std::map<std::string, std::function<void(Reader&, std::string&)>>;

/// Only the program can read a value of its own `Codec`, or tell where that ends. So such a value
/// is printed with all the bytes that are left, and any value after it as null.
class ValuePrinter {
 public:
  /// The arguments must outlive it.
  ValuePrinter(const TypePrinters& printers, Reader& reader, std::string& json)
      : printers_{&printers}, reader_{&reader}, json_{&json} {}

  /// Reads one value, and appends it. Throws `Error` if the bytes are not of that type.
  void print(const SavedForm& form);

 private:
  void printParts(const SavedForm& form);
  void printList(const SavedForm& element, std::uint64_t count);
  void printProduct(const SavedForm& form);
  void printEnum(const SavedForm& form);
  void printTime(const SavedForm& form);
  void printCodec(const SavedForm& form);

  const TypePrinters* printers_;
  Reader* reader_;
  std::string* json_;
  std::vector<const SavedForm*> enclosing_;
  bool hasMetCodec_ = false;
};

/// Appends the text in quotes. Bytes that are not UTF-8 become U+FFFD.
void appendJsonText(std::string& json, std::string_view text);

}  // namespace osprey::detail
