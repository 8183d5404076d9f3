osprey_component(kafka)
target_link_libraries(osprey_kafka PRIVATE PkgConfig::OspreyKafka)
