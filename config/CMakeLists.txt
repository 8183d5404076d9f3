osprey_layer(config)
target_link_libraries(osprey_config PUBLIC Boost::headers PRIVATE yaml-cpp::yaml-cpp)
