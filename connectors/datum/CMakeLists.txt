osprey_layer(datum EXPORT osprey PARSES)
target_link_libraries(osprey_datum PUBLIC osprey_kit PRIVATE absl::strings)
