# A project of its own, which builds a library of plugins against an installed Osprey.
cmake_minimum_required(VERSION 3.25)
project(spikes CXX)

find_package(osprey REQUIRED)

add_library(spikes MODULE spikes.cpp)
target_link_libraries(spikes PRIVATE osprey::osprey)
