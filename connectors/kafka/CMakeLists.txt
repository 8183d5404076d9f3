osprey_component(kafka)
target_link_libraries(osprey_kafka PRIVATE osprey_datum PkgConfig::OspreyKafka PkgConfig::OspreyRe2)
