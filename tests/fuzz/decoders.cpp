// A libFuzzer target for each decoder. Beside crashes, they look for records that depend on where
// the chunks fall, and for records that do not read back equal. The first byte picks the options.
//
//   fuzz_decoders --lines|--csv|--json|--values|--binary [libFuzzer's arguments]
#include <iostream>
#include <osprey/detail/dsl/fields/value_reader.hpp>
#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/detail/kit/formats/csv.hpp>
#include <osprey/detail/kit/formats/file_layout.hpp>
#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/detail/kit/formats/message_decoder.hpp>
#include <osprey/detail/kit/scalars.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/decode_error.hpp>

#include "connectors/specimen.hpp"

namespace {

using namespace osprey::detail;
using namespace std::chrono_literals;
using osprey::Record;
using test::imageOf;
using test::Specimen;

void require(bool holds, std::string_view rule, std::string_view text) {
  if (holds) return;
  std::cerr << "broken: " << rule << '\n' << text << '\n';
  std::abort();
}

ReadOptions optionsFor(Format format, std::uint8_t bits = 0) {
  ReadOptions options;
  options.format = format;
  if ((bits & 1U) != 0) options.maxRecordBytes = 60;
  if ((bits & 2U) != 0) options.decimalMark = ',';
  if ((bits & 4U) != 0) options.dateOrder = osprey::DateOrder::MonthFirst;
  if ((bits & 4U) != 0 && format == Format::Text) options.recordStart = "#";
  if ((bits & 8U) != 0) options.epochUnit = options.durationUnit = 1ms;
  if ((bits & 16U) != 0)
    options.timeFormat = (bits & 1U) != 0 ? "%j %Y %I:%M:%S,%f %p" : "%d/%b/%y %T%z";
  if ((bits & 6U) == 6) options.timeZone = "Europe/Berlin";
  return options;
}

template <class T>
class File final : RecordOutput {
 public:
  std::vector<T> records;
  std::vector<std::uint64_t> badLines;

  /// The header is looked for in the whole text, and the rest comes in chunks.
  File(std::string_view text, const ReadOptions& options, std::size_t chunk = std::string::npos) {
    ReadSpec decoding{options, &schemaOf<T>()};
    if (options.recordStart)
      decoding.startsRecord = [](std::string_view line) { return line.starts_with('#'); };
    std::optional<FileLayout> layout;
    try {
      layout = findLayout(text, true, decoding);
    } catch (const DecodeError&) {
      return;
    }
    require(layout.has_value(), "a whole file has a layout", text);
    if (!layout) return;
    RecordSplitter cutter{layout->rules, layout->start};
    text.remove_prefix(layout->start.offset);
    for (bool ended = false; !ended; text.remove_prefix(std::min(chunk, text.size()))) {
      ended = text.empty();
      cutter.buffer() += text.substr(0, chunk);
      while (const auto piece = cutter.next(ended)) {
        deliver(*this, *layout, "fuzz", *piece);
        cutter.forEachSimple(RecordSplitter::noLimit,
                             [&](std::string_view row, std::uint64_t line) {
                               deliver(*this, *layout, "fuzz", {row, line});
                             });
      }
    }
  }

 private:
  void take(Decoder& decoder, std::string_view text) override {
    if (T record{}; decoder.decode(text, &record)) records.push_back(std::move(record));
  }
  std::size_t takeMany(std::size_t /*most*/,
                       const std::function<void(osprey::detail::RecordRange)>& fill) override {
    T record{};
    fill({reinterpret_cast<char*>(&record), sizeof record, 1});
    records.push_back(std::move(record));
    return 1;
  }
  void reject(osprey::BadRecord record) override {
    require(isUtf8(record.message), "a message is UTF-8", record.message);
    badLines.push_back(record.line);
  }
  void openSplits(std::span<const std::uint64_t> /*splits*/) override {}
  void enterSplit(std::uint64_t /*split*/) override {}
  void nameSplit(std::uint64_t /*split*/, std::string_view /*name*/) override {}
  void endSplit(std::uint64_t /*split*/) override {}
};

template <class T>
std::string written(const std::vector<T>& records, Format format) {
  CsvEncoder csv{schemaOf<T>(), {}};
  DynamicColumns spread;
  std::string text = format == Format::Csv ? csv.header(&records.front(), spread) + '\n' : "";
  for (const T& record : records) {
    format == Format::Csv ? csv.appendRow(text, &record) : appendJson(text, schemaOf<T>(), &record);
    text += '\n';
  }
  return text;
}

/// Reads and changes each field in every way. Each may be refused, but none may crash.
void useFields(const Record& record) try {
  ValueReader reader;
  for (const std::string& name : record.names()) {
    const std::optional<FieldPlace> place = findField(record, name);
    if (!place) continue;
    std::string scratch;
    std::string again;
    const Value key = canonicalValue(place->value, scratch);
    require(plainText(canonicalValue(key, again)) == plainText(key), "a key stays that key", name);
    Record changed = record;
    std::string json;
    appendJson(json, schemaOf<Record>(), &changed.set(name, 1));
    require(File<Record>{json, optionsFor(Format::Json)}.badLines.empty(),
            "a changed record is JSON", json);
    if (!place->member.empty())
      JsonTokens{}.parse(withoutMember(RecordAccess::values(record)[place->index], place->member));
    static_cast<void>(reader.read(place->value));
  }
} catch (const std::runtime_error& error) {
  require(std::string_view{error.what()}.find("is not JSON") == std::string_view::npos,
          "an object stays JSON", error.what());
}

template <class T, Format Kind>
void fuzzFile(std::uint8_t bits, std::string_view text) {
  const File<T> whole{text, optionsFor(Kind, bits)};
  const File<T> chunked{text, optionsFor(Kind, bits), 1U + (bits >> 5U)};
  require(imageOf(whole.records) == imageOf(chunked.records) && whole.badLines == chunked.badLines,
          "chunks do not count", text);
  if (Kind == Format::Text || whole.records.empty()) return;
  const std::string again = written(whole.records, Kind);
  ReadOptions plain = optionsFor(Kind);
  plain.anyBytes = again.find('\0') < 2;  // or it could be taken for UTF-16
  const std::vector<T> back = File<T>{again, plain}.records;
  if constexpr (std::same_as<T, Record>) {
    // A cell is written as it came, and its decimal mark is then no longer known.
    require(!back.empty() && written(back, Kind) == again, "records pass through unchanged", again);
    for (const Record& record : whole.records) useFields(record);
  } else {
    require(imageOf(back) == imageOf(whole.records), "records read back", again);
  }
}

/// Reads several times with one parser, which must agree with a fresh one for each.
void fuzzTimes(std::uint8_t bits, std::string_view text) {
  const auto read = [](TimeParser& parser, std::string_view line) -> std::pair<Int128, Int128> {
    try {
      const ParsedTime parsed = parser.read(line);
      return {parsed.time, parsed.repeatsAfter};
    } catch (const DecodeError&) {
      return {0, -1};
    }
  };
  const TimeParser fresh{optionsFor(Format::Text, bits)};
  TimeParser used = fresh;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    TimeParser once = fresh;
    require(read(used, line) == read(once, line), "the time before does not count", text);
  }
}

template <class T>
void fuzzValue(std::uint8_t bits, std::string_view text) {
  const Schema& schema = schemaOf<T>();
  const ReadOptions options = optionsFor(Format::Text, bits);
  PreviousTimes previous;
  T value{};
  std::string again;
  try {
    ScalarReader{options, previous}.read(text, schema, &value);
    appendScalarText(again, schema, schema.get(&value));
  } catch (const std::runtime_error&) {  // a flaw, or a year that has no spelling
    return;
  }
  T back{};
  ScalarReader{{}, previous}.read(again, schema, &back);
  require(imageOf(back) == imageOf(value), "a value reads back", again);
}

template <class T>
void fuzzBinary(std::uint8_t /*bits*/, std::string_view bytes) {
  const ReadOptions options = optionsFor(Format::Binary);
  const DecodeBinary decode = [](osprey::Reader& reader, void* record) {
    as<T>(record) = reader.read<T>();
  };
  T value{};
  try {
    messageDecoder(options, {.binary = decode}, "fuzz")->decode(bytes, &value);
  } catch (const DecodeError&) {
    return;
  }
  std::string again;
  osprey::Writer{again}.write(value);
  require(imageOf(osprey::Reader{again}.read<T>()) == imageOf(value), "bytes read back", again);
}

using Target = void (*)(std::uint8_t, std::string_view);

std::vector<Target> targetsOf(std::string_view flag) {
  using namespace std::chrono;
  if (flag == "--lines") return {fuzzFile<std::string, Format::Text>};
  if (flag == "--csv") return {fuzzFile<Specimen, Format::Csv>, fuzzFile<Record, Format::Csv>};
  if (flag == "--json") return {fuzzFile<Specimen, Format::Json>, fuzzFile<Record, Format::Json>};
  if (flag == "--binary") return {fuzzBinary<Specimen>, fuzzBinary<Record>};
  require(flag == "--values", "the first argument names a decoder", flag);
  return {fuzzTimes,
          fuzzValue<bool>,
          fuzzValue<std::int16_t>,
          fuzzValue<std::uint64_t>,
          fuzzValue<float>,
          fuzzValue<double>,
          fuzzValue<test::Colour>,
          fuzzValue<osprey::Timestamp>,
          fuzzValue<sys_days>,
          fuzzValue<nanoseconds>,
          fuzzValue<hours>,
          fuzzValue<duration<double>>};
}

std::vector<Target> targets;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  targets = targetsOf(*count > 1 ? (*arguments)[1] : "");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size == 0) return 0;
  for (const Target target : targets) target(data[0], {data + 1, size - 1});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
