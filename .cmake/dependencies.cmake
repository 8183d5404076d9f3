# What both Osprey's own build and a program that links an installed Osprey need.
find_package(absl REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(range-v3 REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
# From its cache, CMake gives libzmq's -isystem flag in another place, which would rebuild all that uses it.
unset(OspreyZeroMQ_FOUND CACHE)
pkg_check_modules(OspreyZeroMQ REQUIRED IMPORTED_TARGET libzmq>=4.3)
pkg_check_modules(OspreyRe2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(OspreyZstd REQUIRED IMPORTED_TARGET libzstd>=1.4)

# Before version 0.8 the target has no namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()
