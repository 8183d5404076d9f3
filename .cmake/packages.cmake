# What lets a program find an installed Osprey: CMake's package, pkg-config's files, and a .deb.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ospreyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT osprey_core NAMESPACE osprey:: FILE core-targets.cmake DESTINATION ${package_dir})
install(EXPORT osprey NAMESPACE osprey:: FILE targets.cmake DESTINATION ${package_dir})
install(FILES .cmake/ospreyConfig.cmake .cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/ospreyConfigVersion.cmake DESTINATION ${package_dir})

# Installs NAME.pc. LAYERS are static libraries, so each must come before those that it uses.
function(osprey_pkg_config name description)
  cmake_parse_arguments(pc "" "" "LAYERS;REQUIRES;FLAGS" ${ARGN})
  list(TRANSFORM pc_LAYERS PREPEND -losprey_)
  string(JOIN " " libraries ${pc_LAYERS} ${pc_FLAGS})
  string(JOIN " " requires ${pc_REQUIRES})
  file(RELATIVE_PATH include_dir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(.cmake/osprey.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(core_flags -lsimdjson -pthread -ldl)
if(OSPREY_ICONV_LIBRARY)
  list(APPEND core_flags -liconv)
endif()
osprey_pkg_config(osprey-core "The DSL, the local engine, files and sockets"
  LAYERS zmq files kit dsl values compiler runtime_local runtime_control runtime_tasks runtime_checkpoint
         runtime_discovery runtime_state runtime_core config
  REQUIRES absl_time fmt libzmq re2 yaml-cpp zlib
  FLAGS ${core_flags})

set(layers runtime_ui)
set(requires osprey-core)
set(entries -Wl,--undefined=ospreyOpenDashboard)
set(debian_packages "libboost1.81-dev | libboost-dev (>= 1.81)" libfmt-dev librange-v3-dev libsimdjson-dev
                    libyaml-cpp-dev libzmq3-dev zlib1g-dev libre2-dev libabsl-dev tzdata pkgconf)
if(OSPREY_GRAPHVIZ)
  list(APPEND layers runtime_graphviz)
  list(APPEND requires libgvc)
  list(APPEND entries -Wl,--undefined=ospreyLayOutGraph)
  list(APPEND debian_packages libgraphviz-dev)
endif()
if(OSPREY_FLINK)
  list(APPEND layers runtime_flink)
  list(APPEND requires libcurl)
  list(APPEND entries -Wl,--undefined=ospreyFlinkEngine)
  list(APPEND debian_packages "libcurl4-openssl-dev | libcurl-dev")
endif()
osprey_pkg_config(osprey "${PROJECT_DESCRIPTION}" LAYERS ${layers} REQUIRES ${requires} FLAGS ${entries})
if(OSPREY_KAFKA)
  osprey_pkg_config(osprey-kafka "Osprey's Kafka connector" LAYERS kafka REQUIRES osprey rdkafka)
endif()
if(OSPREY_TABLES)
  osprey_pkg_config(osprey-tables "Osprey's tables" LAYERS tables REQUIRES osprey sqlite3 hiredis)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Osprey project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${debian_packages})
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "librdkafka-dev, libsqlite3-dev, libhiredis-dev, liblua5.4-dev, libpcre2-dev, libzookeeper-mt-dev")
  include(CPack)
endif()
