// The properties that choose a key and measures, for `aggregate`, `running` and `regroup`.
#pragma once

#include <osprey/detail/config/text.hpp>

#include "decoding.hpp"
#include "measures.hpp"

namespace osprey::detail::builtin {

struct MeasureProperties {
  Names by{};
  std::optional<std::string> count{};
  NameMap sum{};
  NameMap mean{};
  NameMap min{};
  NameMap max{};
  NameMap first{};
  NameMap last{};
  NameMap countDistinct{};
  NameMap stddev{};
  NameMap quantiles{};
  NameMap approxDistinct{};
  NameMap top{};
  std::vector<double> quantilesAt = Measure{}.fractions;
  std::size_t topCount = Measure{}.limit;

  /// Leaves out `first` and `last`.
  template <class P>
  static void describeMeasures(Description<P>& plugin) {
    plugin.property(&P::by, "The fields of the key, if there is one");
    plugin.property(&P::count, "The field for the number of records")
        .check([](const std::string& name) {
          if (parseFlag(name)) throw Error{"expected the name of a new field, as in count: n"};
        });
    plugin.property(&P::sum, "From a new field to the one that it sums");
    plugin.property(&P::mean, "The same for the mean");
    plugin.property(&P::min, "For the least value");
    plugin.property(&P::max, "For the greatest");
    plugin.property(&P::countDistinct, "For the number of different values");
    plugin.property(&P::stddev, "For the standard deviation of the sample");
    plugin.property(&P::quantiles, "For an object of quantiles, each within 1%");
    plugin.property(&P::quantilesAt, "With quantiles, their fractions")
        .check([](const std::vector<double>& fractions) { checkFractions(fractions); });
    plugin.property(&P::approxDistinct, "For an estimate of the number of different values");
    plugin.property(&P::top, "For a list of the records with the greatest values");
    plugin.property(&P::topCount, "With top, how many").between(1, 10'000);
  }

  template <class P>
  static void describeForStreams(Description<P>& plugin) {
    describeMeasures(plugin);
    plugin.property(&P::first, "For the first by event time");
    plugin.property(&P::last, "For the last");
    plugin.property(&P::skipBadRecords, "Count a record that a measure cannot read, and go on");
    plugin.template output<Record>("badRecords",
                                   "What has no key, or a measure cannot read, with a message");
  }

  /// The measures, and then a `KeySpelling` for each field of the key. `taken` has the output's
  /// other fields. Throws `UsageError` if there are no measures, or two fields have one name.
  [[nodiscard]] std::vector<Measure> allMeasures(Names taken) const;
  /// For `Node::stateSettings`, with which a restore detects a changed aggregation.
  [[nodiscard]] std::string describeState(const std::vector<Measure>& all) const;
  [[nodiscard]] std::optional<FieldUse> fieldsUsedBy(const std::vector<Measure>& all) const;

  /// Adds the step that rejects bad records. It runs only if those are skipped or read.
  [[nodiscard]] Records withoutBadRecords(const PluginContext& env, const Records& records,
                                          const Measures& measures,
                                          const ReadOptions& options) const;

  /// Sets `values` to the fields of the key as they were written, and returns the measures.
  /// `results` is what `Measures::result` has given.
  std::span<const Value> splitResults(std::string_view key, const Record& results,
                                      std::vector<Value>& values) const;
};

#define OSPREY_DETAIL_MEASURES                                                                    \
  count, sum, mean, min, max, countDistinct, stddev, quantiles, quantilesAt, approxDistinct, top, \
      topCount

}  // namespace osprey::detail::builtin
