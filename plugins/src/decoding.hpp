// The properties that the sources share, and how what they read becomes a `Record`.
#pragma once

#include "fields.hpp"

namespace osprey::detail::builtin {

using namespace std::chrono_literals;

/// The properties that say how numbers, times and durations are written in the input.
struct ValueFormats {
  std::optional<std::string> decimalMark{};
  std::optional<std::string> dateOrder{};
  std::optional<std::string> timeFormat{};
  std::optional<std::string> timeZone{};
  std::optional<Duration> epochUnit{};
  std::optional<Duration> durationUnit{};

  template <class P>
  static void describeValueFormats(Description<P>& plugin) {
    plugin.property(&P::decimalMark, "The decimal mark in 1,234").oneOf({".", ","});
    plugin.property(&P::dateOrder, "How to read 03/04/2024").oneOf({"DayFirst", "MonthFirst"});
    plugin.property(&P::timeFormat, "How times are spelt, such as %d/%m/%y %H%M")
        .check([](const std::string& format) { ValueFormat{.timeFormat = format}.check(); });
    plugin.property(&P::timeZone, "The zone of a time that names none, such as Europe/Berlin")
        .check([](const std::string& zone) { ValueFormat{.timeZone = zone}.check(); });
    plugin.property(&P::epochUnit, "What a time that is a bare number counts").atLeast(1ns);
    plugin.property(&P::durationUnit, "What a duration that is a bare number counts").atLeast(1ns);
  }

  void addValueFormatsTo(ValueFormat& options) const;
};

struct Decoding : ValueFormats {
  std::optional<bool> skipBadRecords{};
  std::size_t maxRecordBytes = ReadOptions{}.maxRecordBytes;
  std::size_t maxDepth = ReadOptions{}.maxDepth;
  bool anyBytes = false;
  Names asText{};
  NameMap rename{};

  /// Describes the properties that a source of plain lines has too.
  template <class P>
  static void describeLimits(Description<P>& plugin) {
    plugin.property(&P::skipBadRecords, "Count a bad record, and go on");
    plugin.property(&P::maxRecordBytes, "A longer record is bad").between(1, 1U << 31U);
    plugin.property(&P::anyBytes, "Text need not be UTF-8");
    plugin.template output<Record>("badRecords", "What could not be read, with a message");
  }

  template <class P>
  static void describeDecoding(Description<P>& plugin) {
    describeLimits(plugin);
    describeValueFormats(plugin);
    plugin.property(&P::maxDepth, "JSON that nests deeper is bad").between(1, 1024);
    plugin.property(&P::asText, "Fields that are text, whatever they look like");
    plugin.property(&P::rename, "From a name in the input to a field");
  }

  void addDecodingTo(ReadOptions& options) const;
};

#define OSPREY_DETAIL_VALUE_FORMATS \
  decimalMark, dateOrder, timeFormat, timeZone, epochUnit, durationUnit
#define OSPREY_DETAIL_DECODING \
  skipBadRecords, maxRecordBytes, maxDepth, anyBytes, asText, rename, OSPREY_DETAIL_VALUE_FORMATS

/// Completes a step's options with the keys under `osprey.read`. Throws `UsageError`.
ReadOptions optionsOfStep(const ValueFormats& formats, std::optional<bool> skipBadRecords,
                          const Config& config);

/// The zone in which the times of these records have been read.
std::optional<std::string> zoneOf(const Records& records, const ValueFormat& defaults);

/// The types that a pipeline can give to text.
enum class FieldType : std::uint8_t { Text, Integer, Number, Boolean, Time, Duration };
/// Throws `Error` if there is no such type.
FieldType fieldTypeNamed(const std::string& name);

/// Converts text to a type, by the rules for the field of a struct. Only one thread may call it.
class TypedTextReader {
 public:
  explicit TypedTextReader(const ValueFormat& format)
      : format_{idOfFormat(format)}, times_{format} {}

  /// Text stays as it is written, and points into `text`. Throws `DecodeError`.
  Value read(std::string_view text, FieldType type);

 private:
  FormatId format_;
  TimeParser times_;
};

/// `name` is `json`, `text` or `binary`.
Format parseFormat(const std::string& name);

/// Adds an output for the records that a step rejects, and offers it as `badRecords`. Returns the
/// step's main output.
Records addBadRecords(const PluginContext& context, const Port& step, const ReadOptions& options);

/// Adds a step before a keyed plugin, which rejects each record that lacks a field of the key, or
/// for which `check` throws `DecodeError`. It runs only if bad records are skipped or read.
Records checkRecords(const PluginContext& context, const Records& records, const Names& key,
                     const ReadOptions& options, std::function<void(const Record&)> check);

/// Offers a source's bad records as the output `badRecords`, and returns its main output. `zone`
/// is the one that the source has been given.
Records withBadRecords(const PluginContext& context, const Records& records,
                       const std::optional<std::string>& zone);
/// Returns the bad records of the operator at `port`, which then no longer fail the job.
Records badRecordsAsRecords(const Port& port);

}  // namespace osprey::detail::builtin
