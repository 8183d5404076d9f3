osprey_layer(connectors)
target_include_directories(osprey_connectors PRIVATE src)
target_link_libraries(osprey_connectors
  PUBLIC osprey::dsl
  PRIVATE simdjson::simdjson ZLIB::ZLIB PkgConfig::OspreyZeroMQ $<BUILD_INTERFACE:cppzmq> $<BUILD_INTERFACE:date::date>)
