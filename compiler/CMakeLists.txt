osprey_layer(compiler)
target_link_libraries(osprey_compiler
  PUBLIC osprey::runtime
  PRIVATE range-v3::range-v3 $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(OSPREY_GRAPHVIZ)
  if(NOT osprey_graphviz_FOUND)
    message(FATAL_ERROR "OSPREY_GRAPHVIZ needs ${osprey_graphviz_needs}")
  endif()
  target_compile_definitions(osprey_compiler PRIVATE OSPREY_WITH_GRAPHVIZ)
  target_link_libraries(osprey_compiler PRIVATE PkgConfig::OspreyGraphviz)
  install(FILES ${PROJECT_SOURCE_DIR}/.cmake/graphviz.cmake DESTINATION ${package_dir})
  # Graphviz's headers define common words as macros.
  set_source_files_properties(src/printers/layout.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
