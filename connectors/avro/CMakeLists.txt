osprey_component(avro PARSES)
target_link_libraries(osprey_avro PUBLIC osprey::kafka PRIVATE osprey_registry $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
