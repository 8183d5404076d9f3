cmake_minimum_required(VERSION 3.25)
project(osprey VERSION 0.1.0 DESCRIPTION "A C++20 stream processor" LANGUAGES CXX)

option(OSPREY_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(OSPREY_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
endif()

include(.cmake/dependencies.cmake)
# The layers use these as headers only, so an installed Osprey does not need them.
find_package(CLI11 2.1 REQUIRED)
find_package(cppzmq 4.9 REQUIRED)
find_package(date REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(OSPREY_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Makes the current folder a library. It sees the headers of the layers that it links to and no
# others, so an include against the direction of the layers does not build.
function(osprey_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.hpp)
  add_library(osprey_${name} STATIC ${sources})
  add_library(osprey::${name} ALIAS osprey_${name})
  target_sources(osprey_${name} PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
  target_compile_features(osprey_${name} PUBLIC cxx_std_20)
  target_link_libraries(osprey_${name} PRIVATE fmt::fmt)
  set_target_properties(osprey_${name} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS osprey_${name} EXPORT osprey FILE_SET HEADERS)
endfunction()

add_subdirectory(config)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(dsl)
add_subdirectory(connectors)

add_library(osprey INTERFACE)
add_library(osprey::osprey ALIAS osprey)
target_link_libraries(osprey INTERFACE osprey::connectors)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/osprey)
write_basic_package_version_file(ospreyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS osprey EXPORT osprey)
install(EXPORT osprey NAMESPACE osprey:: FILE targets.cmake DESTINATION ${package_dir})
install(FILES .cmake/ospreyConfig.cmake .cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/ospreyConfigVersion.cmake DESTINATION ${package_dir})

if(OSPREY_BUILD_SAMPLES OR OSPREY_BUILD_TESTS)
  add_subdirectory(samples)
endif()
if(OSPREY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
