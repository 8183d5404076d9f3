osprey_layer(connectors)
target_link_libraries(osprey_connectors PUBLIC osprey::dsl)
