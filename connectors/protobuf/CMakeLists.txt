osprey_component(protobuf)
target_link_libraries(osprey_protobuf PUBLIC osprey::kafka PkgConfig::OspreyProtobuf PRIVATE osprey_registry)
