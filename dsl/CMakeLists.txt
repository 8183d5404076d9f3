osprey_layer(dsl)
target_link_libraries(osprey_dsl
  PUBLIC osprey::compiler range-v3::range-v3
  PRIVATE ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:CLI11::CLI11>)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ../config/include/* ../runtime/include/* ../compiler/include/* include/*
     ../connectors/include/* ../connectors/kafka/include/* ../connectors/tables/include/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(digest)
foreach(header ${headers})
  file(SHA256 ${header} own)
  string(SHA256 digest "${digest}${own}")
endforeach()
string(SUBSTRING ${digest} 0 12 digest)
set(made ${CMAKE_CURRENT_BINARY_DIR}/include)
configure_file(build_id.hpp.in ${made}/osprey/dsl/plugins/build_id.hpp @ONLY)
target_sources(osprey_dsl PUBLIC FILE_SET HEADERS BASE_DIRS ${made} FILES ${made}/osprey/dsl/plugins/build_id.hpp)
