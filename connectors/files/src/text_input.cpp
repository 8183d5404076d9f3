#include "text_input.hpp"

#include <fmt/format.h>

#include <osprey/config/error.hpp>

#include "files/listing.hpp"

namespace osprey::detail {
namespace {

iconv_t openConverter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) != -1) return converter;
  throw UsageError{
      fmt::format("there is no encoding '{}': iconv --list shows the names", encoding)};
}

}  // namespace

void checkEncoding(const std::string& encoding) { iconv_close(openConverter(encoding)); }

TextInput::TextInput(const std::string& path, std::string encoding)
    : TextInput{path, std::move(encoding), std::make_shared<FileBytes>(path)} {}

TextInput::TextInput(std::string path, std::string encoding, std::shared_ptr<ByteSource> bytes)
    : path_{std::move(path)}, encoding_{std::move(encoding)}, bytes_{std::move(bytes)} {
  if (!encoding_.empty()) converter_.reset(openConverter(encoding_));
}

std::optional<bool> TextInput::read(std::string& text) {
  const std::size_t before = text.size();
  const std::optional<bool> more = bytes_->read(converter_ ? unconverted_ : text);
  if (converter_) convert(text);
  const std::size_t count = text.size() - before;
  if (wanted_ > offset_) text.erase(before, wanted_ - offset_);
  offset_ += count;
  return more;
}

void TextInput::convert(std::string& text) {
  constexpr std::size_t mostGrowth = 16;
  char* from = unconverted_.data();
  std::size_t left = unconverted_.size();
  std::size_t room = left * mostGrowth;
  text.resize(text.size() + room);
  char* to = text.data() + text.size() - room;
  const bool failed =
      iconv(converter_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1) &&
      errno == EILSEQ;
  text.resize(text.size() - room);
  converted_ += unconverted_.size() - left;
  unconverted_.erase(0, unconverted_.size() - left);
  if (failed)
    refuseToRead(path_, fmt::format("it is not {} at byte {}", encoding_, converted_ + 1));
}

void TextInput::skipTo(std::uint64_t offset) {
  wanted_ = offset;
  if (!converter_ && bytes_->skip(offset - offset_)) offset_ = offset;
}

void TextInput::expectEnd() const {
  if (bytes_->cutShort()) refuseToRead(path_, "its compressed data is cut short");
  if (!unconverted_.empty())
    refuseToRead(path_, fmt::format("it ends within a character of {}", encoding_));
}

}  // namespace osprey::detail
