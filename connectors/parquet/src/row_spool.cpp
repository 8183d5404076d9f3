#include "row_spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <osprey/detail/dsl/records/codec.hpp>

#include "files/listing.hpp"

namespace osprey::detail {
namespace {

// A value starts with its kind, and these flags.
constexpr unsigned kindMask = 15;
constexpr unsigned literalFlag = 16;
constexpr unsigned bytesFlag = 32;
constexpr unsigned hasFormatFlag = 64;

bool hasReal(DataKind kind) { return kind == DataKind::Float || kind == DataKind::Double; }
bool hasBytes(DataKind kind) { return kind >= DataKind::Decimal && kind <= DataKind::Bytes; }

void appendSpooled(Writer& writer, const Datum& datum) {
  const auto writeText = [&writer](std::string_view text) {
    writer.writeSize(text.size());
    writer.writeBytes(text);
  };
  writer.writeSize(static_cast<unsigned>(datum.kind) | (datum.isLiteral ? literalFlag : 0U) |
                   (datum.mayBeBytes ? bytesFlag : 0U) | (datum.format != 0 ? hasFormatFlag : 0U));
  writeText(datum.name);
  if (datum.format != 0) writeText(encodedFormat(datum.format));
  if (!datum.isScalar()) {
    writer.writeSize(datum.size());
    for (const Datum& child : datum) appendSpooled(writer, child);
  } else if (hasBytes(datum.kind)) {
    writeText(datum.text);
  } else if (hasReal(datum.kind)) {
    writer.write(datum.real);
  } else if (!datum.isNull()) {
    const auto low = static_cast<std::int64_t>(datum.integer);
    writer.write(low);
    writer.writeSize(static_cast<std::uint64_t>((datum.integer - low) >> 64));
  }
}

void addSpooled(Reader& reader, DatumTree& tree) {
  const auto readText = [&reader] { return reader.readBytes(reader.readSize()); };
  const std::uint64_t head = reader.readSize();
  Datum datum{.kind = static_cast<DataKind>(head & kindMask),
              .isLiteral = (head & literalFlag) != 0,
              .mayBeBytes = (head & bytesFlag) != 0,
              .name = readText()};
  if ((head & hasFormatFlag) != 0) datum.format = decodeFormat(readText());
  if (!datum.isScalar()) {
    return tree.addParent(datum, [&] {
      for (std::uint64_t left = reader.readSize(); left > 0; --left) addSpooled(reader, tree);
    });
  }
  if (hasBytes(datum.kind)) {
    datum.text = readText();
  } else if (hasReal(datum.kind)) {
    datum.real = reader.read<double>();
  } else if (!datum.isNull()) {
    datum.integer = reader.read<std::int64_t>();
    datum.integer += Int128{static_cast<std::int64_t>(reader.readSize())} << 64;
  }
  tree.add(datum);
}

}  // namespace

void appendRow(std::string& rows, const Datum& row) {
  Writer writer{rows};
  appendSpooled(writer, row);
}

void forEachRow(std::string_view rows, const std::function<void(const Datum&)>& visit) {
  DatumTree tree;
  for (Reader reader{rows}; reader.remaining() > 0; tree.clear()) {
    addSpooled(reader, tree);
    visit(tree.root());
  }
}

RowSpool::RowSpool(std::string path, std::uint64_t length, Disk& disk)
    : path_{std::move(path)},
      disk_{&disk},
      file_{open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)},
      length_{length} {
  if (!file_ || ftruncate(file_.get(), static_cast<off_t>(length)) != 0)
    checkWrite(path_, lastError());
}

std::uint64_t RowSpool::append(std::string_view chunk) {
  std::string head;
  Writer{head}.write(std::pair<std::uint64_t, std::uint64_t>{chunk.size(), hashBytes(chunk)});
  for (const std::string_view bytes : {std::string_view{head}, chunk})
    checkWrite(path_, disk_->write(file_.get(), bytes));
  isSynced_ = false;
  return std::exchange(length_, length_ + head.size() + chunk.size());
}

std::string RowSpool::read(std::uint64_t& offset) const {
  const auto take = [&](std::uint64_t size) {
    std::string bytes(size <= length_ - offset ? size : 0, '\0');
    if (std::cmp_not_equal(
            pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)), size))
      refuseToRead(path_, "it has been cut short");
    offset += size;
    return bytes;
  };
  const auto [size, checksum] = Reader{take(16)}.read<std::pair<std::uint64_t, std::uint64_t>>();
  std::string chunk = take(size);
  if (hashBytes(chunk) != checksum) refuseToRead(path_, "it is damaged");
  return chunk;
}

void RowSpool::sync() {
  if (std::exchange(isSynced_, true)) return;
  checkWrite(path_, disk_->sync(file_.get()));
  checkWrite(path_, disk_->syncParentFolder(path_));
}

void RowSpool::clear() {
  if (ftruncate(file_.get(), 0) != 0) checkWrite(path_, lastError());
  length_ = 0;
}

}  // namespace osprey::detail
