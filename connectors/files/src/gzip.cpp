#include "gzip.hpp"

#include <fmt/format.h>

#include "files/listing.hpp"

namespace osprey::detail {
namespace {

constexpr int gzipWindowBits = MAX_WBITS + 16;

Bytef* zlibBytes(const char* bytes) {
  return reinterpret_cast<Bytef*>(const_cast<char*>(bytes));  // zlib does not change its input
}

void appendLittleEndian32(std::string& bytes, std::uint64_t number) {
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
}

}  // namespace

Inflater::Inflater(std::string path) : path_{std::move(path)} {
  if (inflateInit2(&stream_, gzipWindowBits) != Z_OK) throw std::bad_alloc{};
}

void Inflater::feed(std::string bytes) {
  input_ = std::move(bytes);
  fed_ += input_.size();
  stream_.next_in = zlibBytes(input_.data());
  stream_.avail_in = static_cast<uInt>(input_.size());
}

std::size_t Inflater::decompress(std::string& text, std::size_t most) {
  const std::size_t start = text.size();
  text.resize(start + most);
  stream_.next_out = zlibBytes(&text[start]);
  stream_.avail_out = static_cast<uInt>(most);
  for (int status = Z_OK; status != Z_BUF_ERROR && stream_.avail_out > 0;) {
    if (!withinMember_ && !beginMember()) break;
    const uInt room = stream_.avail_out;
    status = ::inflate(&stream_, Z_BLOCK);
    textBytes_ += room - stream_.avail_out;
    if (status == Z_MEM_ERROR) throw std::bad_alloc{};
    if (status == Z_DATA_ERROR) {
      refuseToRead(path_, fmt::format("its compressed data is damaged, near byte {}", offset()));
    }
    withinMember_ = status != Z_STREAM_END;
    noteCutPoint();
  }
  text.resize(text.size() - stream_.avail_out);
  return text.size() - start;
}

bool Inflater::beginMember() {
  // gzip takes zeros after a member for padding.
  for (; stream_.avail_in > 0 && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
  withinMember_ = stream_.avail_in > 0;
  if (withinMember_) inflateReset(&stream_);
  return withinMember_;
}

void Inflater::noteCutPoint() {
  // After a block that is not the last, with no bits of its last byte left over.
  constexpr int betweenBlocks = 128;
  if (withinMember_ && stream_.data_type != betweenBlocks) return;
  cutPoint_ = {offset(), textBytes_};
  if (!withinMember_) return;
  cutPoint_.ending.assign("\x03\x00", 2);  // an empty last block
  appendLittleEndian32(cutPoint_.ending, stream_.adler);
  appendLittleEndian32(cutPoint_.ending, stream_.total_out);
}

Deflater::Deflater() {
  constexpr int usualMemoryLevel = 8;
  if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzipWindowBits, usualMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc{};
}

std::string Deflater::run(std::string_view text, int flush) {
  constexpr uInt step = 1U << 15U;
  stream_.next_in = zlibBytes(std::to_address(text.begin()));
  stream_.avail_in = static_cast<uInt>(text.size());
  std::string bytes;
  do {
    bytes.resize(bytes.size() + step);
    stream_.next_out = zlibBytes(&bytes[bytes.size() - step]);
    stream_.avail_out = step;
    deflate(&stream_, flush);
  } while (stream_.avail_out == 0);
  bytes.resize(bytes.size() - stream_.avail_out);
  return bytes;
}

}  // namespace osprey::detail
