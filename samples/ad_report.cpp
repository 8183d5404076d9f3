// Prints `impressions|clicks country|gender VALUE count`, leaving out fraud. A click has the
// country and gender of its impression. data/ad_report.yaml gives each step's parallelism.
// With a table, it keeps the counts there instead.
//
//   ad_report [IMPRESSIONS CLICKS] [-D table=NAME]
#include <osprey/tables.hpp>

namespace {

struct Impression {
  std::string id;
  bool isFraudulent = false;
  std::string country;
  std::string gender;
};
OSPREY_FIELDS(Impression, id, isFraudulent, country, gender);

struct Click {
  std::string id;
  bool isFraudulent = false;
  std::string impEventId;
};
OSPREY_FIELDS(Click, id, isFraudulent, impEventId);

struct Line {
  std::string label;
  std::string value;
  std::uint64_t count = 0;
};

osprey::StreamProducer<Line> countBy(const osprey::StreamProducer<Impression>& impressions,
                                     std::string Impression::* field, std::string_view step,
                                     const char* label) {
  return impressions.groupByKey(field).count().name(step).map(
      [label](const auto& counted) { return Line{label, counted.key, counted.value}; });
}

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/impressions.csv", SAMPLE_DATA "/clicks.csv"};
  if (paths.size() != 2)
    throw osprey::UsageError{"give two files: the impressions, and the clicks"};
  env.config().addDefaults(osprey::Config::fromFile(SAMPLE_DATA "/ad_report.yaml"));

  const auto isHonest = [](const auto& event) { return !event.isFraudulent; };
  const auto shown = env.from(osprey::readCsv<Impression>(paths[0]))
                         .name("impressions")
                         .filter(isHonest)
                         .name("filterImps");
  const auto clicks = env.from(osprey::readCsv<Click>(paths[1]))
                          .name("clicks")
                          .filter(isHonest)
                          .name("filterClicks");
  const auto clicked = shown.groupByKey(&Impression::id)
                           .join(clicks.groupByKey(&Click::impEventId))
                           .name("impClickJoin")
                           .map([](const auto& joined) { return joined.left; });

  const auto lines =
      countBy(shown, &Impression::gender, "impCountsByGender", "impressions gender")
          .merge(countBy(shown, &Impression::country, "impCountsByCountry", "impressions country"),
                 countBy(clicked, &Impression::gender, "clickCountsByGender", "clicks gender"),
                 countBy(clicked, &Impression::country, "clickCountsByCountry", "clicks country"));

  const std::string table = env.config().get("table", "");
  const auto asEntry = [](const Line& line) {
    return osprey::KeyValue{line.label + ' ' + line.value, line.count};
  };
  (table.empty() ? lines.print() : lines.map(asEntry).to(osprey::writeTable(table))).name("report");
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
