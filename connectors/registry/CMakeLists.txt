osprey_component(registry COLD)
target_link_libraries(osprey_registry PUBLIC osprey::kafka osprey_datum PRIVATE osprey::http PkgConfig::OspreyHttp PkgConfig::OspreyRe2
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
