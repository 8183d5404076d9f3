osprey_layer(dsl)
target_link_libraries(osprey_dsl
  PUBLIC osprey::compiler range-v3::range-v3
  PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
