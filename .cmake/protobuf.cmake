# What osprey::protobuf needs.
pkg_check_modules(OspreyProtobuf QUIET IMPORTED_TARGET protobuf>=3.21)
set(osprey_protobuf_needs "Protobuf 3.21 or later with the headers of protoc, osprey::kafka and osprey::http")
set(osprey_protobuf_FOUND OFF)
if(OspreyProtobuf_FOUND AND osprey_registry_FOUND)
  set(osprey_protobuf_FOUND ON)
endif()
