add_executable(workloads bench/workloads.cpp)
target_link_libraries(workloads PRIVATE osprey::osprey)
