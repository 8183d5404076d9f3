// A plugin in a shared library, which spikes.yaml uses. It keeps the records whose value has
// jumped.
#include <osprey/plugin_library.hpp>

namespace {

using osprey::Record;
using Records = osprey::StreamProducer<Record>;

struct Spikes {
  std::string key;
  std::string field;
  double percent = 5;

  static void describe(osprey::Description<Spikes>& plugin) {
    plugin.help("Keeps the records whose value differs much from their key's last");
    plugin.property(&Spikes::key, "The field that tells the series apart").required();
    plugin.property(&Spikes::field, "The number to watch").required();
    plugin.property(&Spikes::percent, "The least change that counts").between(0, 1000);
  }

  Records build(osprey::Environment& /*env*/, const Records& input) const {
    const auto addChange = [name = field](std::optional<double>& last, Record record) {
      const auto value = record.get<double>(name);
      record.set("change", last ? 100 * (value - *last) / *last : 0);
      last = value;
      return record;
    };
    return input.groupBy(key)
        .mapWithState(std::optional<double>{}, addChange)
        .filter([least = percent](const Record& record) {
          return std::abs(record.get<double>("change")) >= least;
        });
  }
};
OSPREY_FIELDS(Spikes, key, field, percent);

}  // namespace

OSPREY_PLUGINS(plugins) { plugins.addTransform<Spikes>("spikes"); }
