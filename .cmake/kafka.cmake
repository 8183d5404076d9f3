# What osprey::kafka needs.
pkg_check_modules(OspreyKafka QUIET IMPORTED_TARGET rdkafka>=2.0)
set(osprey_kafka_needs "librdkafka 2.0 or later")
set(osprey_kafka_FOUND ${OspreyKafka_FOUND})
