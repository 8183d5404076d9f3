osprey_component(tables)
target_link_libraries(osprey_tables PRIVATE PkgConfig::OspreyTables)
