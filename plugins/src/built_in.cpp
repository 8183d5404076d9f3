#include "built_in.hpp"

#include <osprey/pipelines.hpp>

namespace osprey {

void addBuiltInPlugins(Plugins& plugins) {
  using namespace detail::builtin;
  for (const auto add : {addFiles, addParquet, addSockets, addParse, addTime, addFilter, addCompute,
                         addShaping, addAggregate, addJoins, addPatterns, addChangelogSteps,
                         addChangelogAggregates, addChangelogJoin})
    add(plugins);
#ifdef OSPREY_WITH_HTTP
  addHttp(plugins);
#endif
#ifdef OSPREY_WITH_KAFKA
  addKafka(plugins);
#endif
#ifdef OSPREY_WITH_TABLES
  addTables(plugins);
#endif
}

}  // namespace osprey
