osprey_component(zookeeper)
target_link_libraries(osprey_zookeeper PRIVATE OspreyZooKeeper::client)
# Only the configuration asks for it, so no code of the program's would keep it in the link.
target_link_options(osprey_zookeeper INTERFACE LINKER:--undefined=ospreyOpenZooKeeper)
