# Read by find_package(osprey). Programs link to osprey::osprey, and to the components they ask for.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

foreach(osprey_part ${osprey_FIND_COMPONENTS})
  set(osprey_${osprey_part}_needs "an Osprey that was built with it")
  include(${CMAKE_CURRENT_LIST_DIR}/${osprey_part}.cmake OPTIONAL)
  if(osprey_${osprey_part}_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/${osprey_part}-targets.cmake)
  elseif(osprey_FIND_REQUIRED_${osprey_part})
    set(osprey_FOUND FALSE)
    set(osprey_NOT_FOUND_MESSAGE "osprey::${osprey_part} needs ${osprey_${osprey_part}_needs}")
  endif()
endforeach()
