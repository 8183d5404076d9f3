find_package(doctest 2.4 REQUIRED)
find_package(rapidcheck REQUIRED)

# The first Python on the path may not be the one that the system's packages are for.
function(has_pyzmq result python)
  execute_process(COMMAND ${python} -c "import zmq" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PYTHON_WITH_PYZMQ python3 VALIDATOR has_pyzmq REQUIRED)

if(OSPREY_QUICK_BUILD)
  add_compile_options($<$<CONFIG:Release>:-Og>)
endif()

foreach(program bench/workloads bench/latency bench/state bench/patterns docs/readme end_to_end/relay)
  cmake_path(GET program FILENAME name)
  add_executable(${name} ${program}.cpp)
  target_link_libraries(${name} PRIVATE osprey::osprey)
endforeach()

add_executable(plain_loops bench/plain_loops.cpp)
target_compile_features(plain_loops PRIVATE cxx_std_20)
target_link_libraries(plain_loops PRIVATE Boost::headers)

add_executable(calls EXCLUDE_FROM_ALL bench/calls.cpp)
target_link_libraries(calls PRIVATE osprey::osprey)

add_executable(stores EXCLUDE_FROM_ALL bench/stores.cpp)
target_link_libraries(stores PRIVATE $<TARGET_NAME_IF_EXISTS:osprey::parquet> osprey::tables)

add_executable(revenue ../samples/tutorial/main.cpp)
target_link_libraries(revenue PRIVATE osprey::osprey)

add_executable(topic_count bench/topic_count.cpp)
target_link_libraries(topic_count PRIVATE osprey::kafka)

# Only test_package.py builds these. This has them linted.
add_library(spikes OBJECT EXCLUDE_FROM_ALL ../samples/plugin/spikes.cpp)
target_link_libraries(spikes PRIVATE osprey::osprey)
add_library(components OBJECT EXCLUDE_FROM_ALL end_to_end/consumer/components.cpp)
target_link_libraries(components PRIVATE osprey::kafka osprey::plugins osprey::tables)

# Each test instantiates operators of its own, and optimising them all fully takes minutes.
set(lightly $<$<CONFIG:Release>:-O0>)

add_library(pipelines STATIC pipelines/pipelines.cpp)
target_link_libraries(pipelines PUBLIC osprey::osprey PRIVATE fmt::fmt)
target_include_directories(pipelines PUBLIC .)
# This job has every kind of state, and so is the one that tests the operators as users compile them.
option(OSPREY_OPTIMISE_TEST_JOB "Compile tests/pipelines with full optimisation" OFF)
set(job_optimisation $<$<CONFIG:Release>:$<IF:$<BOOL:${OSPREY_OPTIMISE_TEST_JOB}>,-O3,-Og>>)
target_compile_options(pipelines PRIVATE ${job_optimisation})
add_executable(run_pipelines end_to_end/run_pipelines.cpp)
target_link_libraries(run_pipelines PRIVATE pipelines)
target_compile_options(run_pipelines PRIVATE ${job_optimisation})

add_library(watched_jobs OBJECT end_to_end/watched.cpp)
target_link_libraries(watched_jobs PUBLIC osprey::osprey)
target_compile_options(watched_jobs PRIVATE ${lightly})
add_executable(watched $<TARGET_OBJECTS:watched_jobs>)
target_link_libraries(watched PRIVATE osprey::osprey)
add_executable(watched_without_graphviz $<TARGET_OBJECTS:watched_jobs>)
target_link_libraries(watched_without_graphviz PRIVATE osprey::core osprey_runtime_ui)

add_executable(kafka_jobs services/kafka_jobs.cpp)
target_link_libraries(kafka_jobs PRIVATE osprey::kafka osprey::tables)
target_compile_options(kafka_jobs PRIVATE ${lightly})

if(OSPREY_PARQUET AND OSPREY_PROTOBUF)
  # The header is generated now, because the lint needs it and builds nothing.
  find_program(OSPREY_PROTOC protoc REQUIRED)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/protoc)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${OSPREY_PROTOC} --cpp_out=${generated} shop.proto
                  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/docs COMMAND_ERROR_IS_FATAL ANY)
  # An unchanged file keeps its time, so that configuring again causes no rebuild.
  foreach(file shop.pb.h shop.pb.cc)
    file(COPY_FILE ${generated}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} ONLY_IF_DIFFERENT)
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/shop.proto)
  add_library(shop_messages OBJECT ${CMAKE_CURRENT_BINARY_DIR}/shop.pb.cc)
  set_target_properties(shop_messages PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(shop_messages PRIVATE ${lightly} -w)
  target_include_directories(shop_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(shop_messages PUBLIC PkgConfig::OspreyProtobuf)
  add_executable(platform docs/platform.cpp)
  target_link_libraries(platform PRIVATE shop_messages osprey::avro osprey::parquet osprey::protobuf osprey::tables)
  target_compile_options(platform PRIVATE ${lightly})
endif()

set(OSPREY_SUITES . CACHE STRING "Build only the suites whose paths match this expression")
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER suites INCLUDE REGEX ${OSPREY_SUITES})
list(FILTER suites EXCLUDE REGEX "^(flink|compatibility)/")
add_library(test_main OBJECT support/main.cpp support/files.cpp)
set_target_properties(test_main PROPERTIES UNITY_BUILD OFF)
target_link_libraries(test_main PUBLIC osprey::core fmt::fmt doctest::doctest)
target_include_directories(test_main PUBLIC . ..)
target_compile_options(test_main PUBLIC ${lightly})

# Each suite has a namespace of its own, so that a unity build can join them.
add_executable(osprey_tests ${suites} dsl/time/script.cpp)
set_target_properties(osprey_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 11)
target_link_libraries(osprey_tests PRIVATE test_main osprey::osprey osprey_runtime_local cppzmq rapidcheck simdjson::simdjson)
if(recovery/every_state_test.cpp IN_LIST suites)
  target_link_libraries(osprey_tests PRIVATE pipelines)
endif()
if(tables/changelog_model_test.cpp IN_LIST suites)
  target_link_libraries(osprey_tests PRIVATE PkgConfig::OspreyTables)
endif()
if(docs/alerts_test.cpp IN_LIST suites)
  target_link_libraries(osprey_tests PRIVATE osprey::http)
endif()
foreach(component kafka tables)
  if(suites MATCHES "(^|;)(${component}/|docs/services|docs/changelogs)")
    target_link_libraries(osprey_tests PRIVATE osprey::${component})
  endif()
endforeach()
# Some suites also test parts that have no public header.
target_include_directories(osprey_tests PRIVATE ../runtime/local/src ../connectors/files/src ../connectors/kit/src)
target_compile_definitions(osprey_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/recovery/fixtures")

list(TRANSFORM suites REPLACE "/.*" "" OUTPUT_VARIABLE layers)
list(REMOVE_DUPLICATES layers)
foreach(layer ${layers})
  add_test(NAME ${layer}_suite COMMAND osprey_tests --source-file=*/tests/${layer}/*)
  set_tests_properties(${layer}_suite PROPERTIES LABELS unit TIMEOUT 600)
endforeach()

file(GLOB examples CONFIGURE_DEPENDS compatibility/*.cpp)
add_executable(compatibility_tests ${examples})
target_link_libraries(compatibility_tests PRIVATE test_main osprey::kafka osprey::tables)
target_compile_definitions(compatibility_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/compatibility")
add_test(NAME compatibility COMMAND compatibility_tests)
set_tests_properties(compatibility PROPERTIES TIMEOUT 600)

file(GLOB scripts CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  string(REPLACE test_ "" name ${name})
  add_test(NAME ${name} COMMAND ${PYTHON_WITH_PYZMQ} -B ${script})
  set_tests_properties(${name} PROPERTIES
    LABELS ${name}
    TIMEOUT 900
    ENVIRONMENT "OSPREY_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endforeach()

set_tests_properties(package PROPERTIES TIMEOUT 1800)

# It starts real servers, so only the preset `services` runs it.
add_test(NAME services COMMAND ${PYTHON_WITH_PYZMQ} -B -m unittest discover -v -s ${CMAKE_CURRENT_SOURCE_DIR}/services)
set_tests_properties(services PROPERTIES
  LABELS services
  TIMEOUT 1200
  ENVIRONMENT "OSPREY_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/end_to_end")

# These start a Flink cluster, so only the preset `flink` runs them.
if(OSPREY_FLINK)
  add_executable(flink_tests flink/engine_test.cpp)
  target_link_libraries(flink_tests PRIVATE test_main osprey_runtime_flink osprey_runtime_control)
  add_test(NAME flink_suite COMMAND flink_tests)
  set_tests_properties(flink_suite PROPERTIES LABELS unit TIMEOUT 600)

  add_test(NAME flink_bridge COMMAND ${OSPREY_MAVEN} -B -q -f ${PROJECT_SOURCE_DIR}/runtime/flink/bridge/pom.xml verify)
  foreach(part essentials jobs faults kafka large_state hosts)
    add_test(NAME flink_${part} COMMAND ${PYTHON_WITH_PYZMQ} -B -m unittest -v test_${part})
  endforeach()
  set_tests_properties(flink_bridge flink_essentials flink_jobs flink_faults flink_kafka flink_large_state flink_hosts PROPERTIES
    LABELS flink
    TIMEOUT 1800
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/flink
    ENVIRONMENT "OSPREY_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=../end_to_end:../services")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(fuzz_decoders EXCLUDE_FROM_ALL fuzz/decoders.cpp)
  target_include_directories(fuzz_decoders PRIVATE . .. ../connectors/files/src ../connectors/kit/src)
  target_link_libraries(fuzz_decoders PRIVATE osprey::osprey fmt::fmt)
  target_link_options(fuzz_decoders PRIVATE -fsanitize=fuzzer)
endif()
