cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(DEFINED OSPREY_URL)
  include(FetchContent)
  FetchContent_Declare(osprey GIT_REPOSITORY ${OSPREY_URL} GIT_TAG main)
  FetchContent_MakeAvailable(osprey)
else()
  find_package(osprey 0.1 REQUIRED ${COMPONENTS})
endif()

add_executable(app ${APP_SOURCE})
list(TRANSFORM COMPONENTS PREPEND osprey::)
target_link_libraries(app PRIVATE osprey::osprey ${COMPONENTS})
