# What the client of a schema registry needs.
set(osprey_registry_needs "osprey::kafka and osprey::http")
set(osprey_registry_FOUND OFF)
if(osprey_kafka_FOUND AND osprey_http_FOUND)
  set(osprey_registry_FOUND ON)
endif()
