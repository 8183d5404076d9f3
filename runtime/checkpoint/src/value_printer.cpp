#include "checkpoint/value_printer.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/config/traits.hpp>

#include "checkpoint/json.hpp"

namespace osprey::detail {
namespace {

/// The number at the end of a word such as `i32` or `array3`.
std::size_t numberIn(const std::string& word) {
  const std::size_t first = word.find_first_of("0123456789");
  return first == std::string::npos ? 0 : std::stoul(word.substr(first));
}

template <class Number>
Number readLowBytes(Reader& reader, std::size_t bits) {
  Number number{};
  reader.readBytes(bits / 8).copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

Int128 readSigned(Reader& reader, std::size_t bits) {
  const std::size_t unused = 128 - std::clamp<std::size_t>(bits, 8, 128);
  return static_cast<Int128>(readLowBytes<UInt128>(reader, bits) << unused) >> unused;
}

template <class Real>
std::string realText(Reader& reader, std::size_t bits) {
  const auto number = readLowBytes<Real>(reader, bits);
  return std::isfinite(number) ? fmt::to_string(number) : fmt::format("\"{}\"", number);
}

std::string numberText(Reader& reader, const std::string& word) {
  const std::size_t bits = numberIn(word);
  if (word.front() == 'i') return fmt::to_string(readSigned(reader, bits));
  if (word.front() == 'u') return fmt::to_string(readLowBytes<UInt128>(reader, bits));
  return bits == 32   ? realText<float>(reader, bits)
         : bits == 64 ? realText<double>(reader, bits)
                      : realText<long double>(reader, bits);
}

/// ISO 8601 in UTC, with as many digits of the second as it needs.
std::string timeText(Timestamp time) {
  constexpr Duration::rep perSecond = 1'000'000'000;
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const Duration::rep fraction =
      ((time.time_since_epoch().count() % perSecond) + perSecond) % perSecond;
  std::string text =
      fmt::format("{:%FT%T}.{:09}", fmt::gmtime(second.time_since_epoch().count()), fraction);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  if (text.ends_with('.')) text.pop_back();
  return text + 'Z';
}

}  // namespace

void appendJsonText(std::string& json, std::string_view text) { json += textOf(Json(text)); }

void ValuePrinter::print(const SavedForm& form) {
  if (hasMetCodec_) return void(*json_ += "null");
  if (const std::size_t up = form.levelsUp(); up > 0) {
    // The outer type is entered again, so the types in between are set aside.
    const std::vector<const SavedForm*> inner = enclosing_;
    enclosing_.resize(inner.size() - std::min(up, inner.size()));
    print(*inner.at(enclosing_.size()));
    enclosing_ = inner;
    return;
  }
  enclosing_.push_back(&form);
  printParts(form);
  enclosing_.pop_back();
}

void ValuePrinter::printParts(const SavedForm& form) {
  const std::string& word = form.word;
  Reader& reader = *reader_;
  if (word == "bool") return void(*json_ += reader.readSize() != 0 ? "true" : "false");
  if (word == "char") return appendJsonText(*json_, reader.readBytes(1));
  if (word == "string") return appendJsonText(*json_, reader.readBytes(reader.readSize()));
  if (word == "optional")
    return reader.readSize() != 0 ? print(form.parts.at(0)) : void(*json_ += "null");
  if (word == "variant") return print(form.parts.at(reader.readSize()));
  if (word == "list") {
    const auto known = printers_->find(form.text());
    return known != printers_->end() ? known->second(reader, *json_)
                                     : printList(form.parts.at(0), reader.readSize());
  }
  if (word == "tuple" || word == "struct") return printProduct(form);
  if (word.starts_with("array")) return printList(form.parts.at(0), numberIn(word));
  if (word.starts_with("enum")) return printEnum(form);
  if (word.starts_with("time") || word.starts_with("duration")) return printTime(form);
  if (word.starts_with("codec")) return printCodec(form);
  *json_ += numberText(reader, word);
}

void ValuePrinter::printList(const SavedForm& element, std::uint64_t count) {
  *json_ += '[';
  for (std::uint64_t index = 0; index < count && !hasMetCodec_; ++index) {
    if (index > 0) *json_ += ',';
    print(element);
  }
  *json_ += ']';
}

void ValuePrinter::printProduct(const SavedForm& form) {
  const bool hasNames = form.word == "struct";
  *json_ += hasNames ? '{' : '[';
  for (const SavedForm& member : form.parts) {
    if (&member != &form.parts.front()) *json_ += ',';
    if (hasNames) {
      appendJsonText(*json_, member.field);
      *json_ += ':';
    }
    print(member);
  }
  *json_ += hasNames ? '}' : ']';
}

void ValuePrinter::printEnum(const SavedForm& form) {
  const std::string number = fmt::to_string(readLowBytes<UInt128>(*reader_, numberIn(form.word)));
  const auto named = std::ranges::find(form.parts, number, &SavedForm::word);
  named == form.parts.end() ? void(*json_ += number) : appendJsonText(*json_, named->field);
}

/// A count that is not a whole number of nanoseconds, or is too large, is printed as it is.
void ValuePrinter::printTime(const SavedForm& form) {
  const std::string& unit = form.parts.at(0).word;
  if (unit.front() != 'i' || numberIn(unit) > 64) return print(form.parts.front());
  const Int128 count = readSigned(*reader_, numberIn(unit));
  const Int128 scaled = count * 1'000'000'000 * numberIn(form.word);
  const Int128 divisor = std::max<std::size_t>(1, numberIn(form.word.substr(form.word.find('/'))));
  const Int128 nanoseconds = scaled / divisor;
  if (nanoseconds == Duration::max().count() || nanoseconds == Duration::min().count())
    return void(*json_ += "null");
  const Duration span{static_cast<Duration::rep>(nanoseconds)};
  if (Int128{span.count()} * divisor != scaled) return void(*json_ += fmt::to_string(count));
  appendJsonText(*json_,
                 form.word.starts_with("time") ? timeText(Timestamp{span}) : formatDuration(span));
}

void ValuePrinter::printCodec(const SavedForm& form) {
  if (const auto known = printers_->find(form.word); known != printers_->end())
    return known->second(*reader_, *json_);
  hasMetCodec_ = true;
  *json_ += R"({"codec":)";
  appendJsonText(*json_, std::string_view{form.word}.substr(form.word.find(' ') + 1));
  *json_ += R"(,"bytes":")";
  for (const unsigned char byte : reader_->readBytes(reader_->remaining()))
    *json_ += fmt::format("{:02x}", byte);
  *json_ += "\"}";
}

}  // namespace osprey::detail
