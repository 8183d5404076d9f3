osprey_component(parquet PARSES ENTRY ospreyParquet)
target_link_libraries(osprey_parquet PRIVATE osprey_datum OspreyArrow::parquet)

# Arrow's libraries are large, so the osprey command loads this only for a pipeline that needs it.
add_library(osprey_parquet_module MODULE $<TARGET_OBJECTS:osprey_parquet>)
target_link_libraries(osprey_parquet_module PRIVATE osprey_datum osprey_files OspreyArrow::parquet)
set_target_properties(osprey_parquet_module PROPERTIES
  OUTPUT_NAME osprey_parquet LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/osprey
  LINKER_LANGUAGE CXX INSTALL_RPATH $ORIGIN)
install(TARGETS osprey_parquet_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/osprey)
if(OSPREY_ARROW_DIR)
  file(GLOB_RECURSE licences ${OSPREY_ARROW_DIR}-*.dist-info/*.txt)
  install(FILES ${osprey_arrow_libraries} ${licences} DESTINATION ${CMAKE_INSTALL_LIBDIR}/osprey)
endif()
