// The functions with which each source file registers its built-in plugins.
#pragma once

#include <osprey/plugin.hpp>

namespace osprey::detail::builtin {

using Records = StreamProducer<Record>;
using Names = std::vector<std::string>;
using NameMap = std::map<std::string, std::string>;

void addFiles(Plugins& plugins);
void addParquet(Plugins& plugins);
void addSockets(Plugins& plugins);
void addHttp(Plugins& plugins);
void addKafka(Plugins& plugins);
void addTables(Plugins& plugins);
void addParse(Plugins& plugins);
void addTime(Plugins& plugins);
void addFilter(Plugins& plugins);
void addCompute(Plugins& plugins);
void addShaping(Plugins& plugins);
void addAggregate(Plugins& plugins);
void addJoins(Plugins& plugins);
void addPatterns(Plugins& plugins);
void addChangelogSteps(Plugins& plugins);
void addChangelogAggregates(Plugins& plugins);
void addChangelogJoin(Plugins& plugins);

}  // namespace osprey::detail::builtin
