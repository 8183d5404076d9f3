osprey_layer(runtime)
target_link_libraries(osprey_runtime
  PUBLIC osprey::config
  PRIVATE Threads::Threads PkgConfig::OspreyZeroMQ $<BUILD_INTERFACE:cppzmq>)
target_include_directories(osprey_runtime PRIVATE src)
target_include_directories(osprey_runtime SYSTEM PRIVATE ${OSPREY_XXHASH_INCLUDE_DIR})
