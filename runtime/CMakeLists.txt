osprey_layer(runtime)
target_link_libraries(osprey_runtime
  PUBLIC osprey::config
  PRIVATE Threads::Threads PkgConfig::OspreyZeroMQ $<BUILD_INTERFACE:cppzmq>)
