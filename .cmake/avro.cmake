# What osprey::avro needs.
set(osprey_avro_needs "osprey::kafka and osprey::http")
set(osprey_avro_FOUND OFF)
if(osprey_kafka_FOUND AND osprey_http_FOUND)
  set(osprey_avro_FOUND ON)
endif()
