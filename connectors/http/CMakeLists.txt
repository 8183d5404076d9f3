osprey_component(http)
target_link_libraries(osprey_http PRIVATE PkgConfig::OspreyHttp)
