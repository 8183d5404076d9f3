# What osprey::zookeeper needs.
find_path(OSPREY_ZOOKEEPER_INCLUDE_DIR zookeeper/zookeeper.h)
find_library(OSPREY_ZOOKEEPER_LIBRARY zookeeper_mt)
set(osprey_zookeeper_needs "ZooKeeper's multi-threaded C client, 3.5 or later")
set(osprey_zookeeper_FOUND FALSE)
if(OSPREY_ZOOKEEPER_INCLUDE_DIR AND OSPREY_ZOOKEEPER_LIBRARY)
  set(osprey_zookeeper_FOUND TRUE)
  if(NOT TARGET OspreyZooKeeper::client)
    add_library(OspreyZooKeeper::client UNKNOWN IMPORTED)
    set_target_properties(OspreyZooKeeper::client PROPERTIES
      IMPORTED_LOCATION ${OSPREY_ZOOKEEPER_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${OSPREY_ZOOKEEPER_INCLUDE_DIR}
      INTERFACE_COMPILE_DEFINITIONS THREADED)
  endif()
endif()
