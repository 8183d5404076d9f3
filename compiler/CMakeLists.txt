osprey_layer(compiler)
target_link_libraries(osprey_compiler
  PUBLIC osprey::runtime
  PRIVATE range-v3::range-v3 $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
