if(OSPREY_QUICK_BUILD)
  add_compile_options($<$<CONFIG:Release>:-Og>)
endif()

# Further arguments are the optional components that it needs.
function(osprey_sample name)
  list(TRANSFORM ARGN PREPEND osprey:: OUTPUT_VARIABLE components)
  foreach(component ${components})
    if(NOT TARGET ${component})
      message(STATUS "Leaving out the sample ${name}, which needs ${component}")
      return()
    endif()
  endforeach()
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE osprey::osprey ${components})
  # Where a sample finds its input when it is given none.
  target_compile_definitions(${name} PRIVATE SAMPLE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
endfunction()

osprey_sample(ad_report tables)
osprey_sample(audit_monitor kafka tables)
foreach(sample alert_digest alert_feed audit_report entities leaderboard login_bursts nexmark
               silent_sensors stock_ticker trade_quotes word_count)
  osprey_sample(${sample})
endforeach()
if(TARGET osprey::zookeeper)
  target_link_libraries(alert_digest PRIVATE osprey::zookeeper)
  target_link_libraries(alert_feed PRIVATE osprey::zookeeper)
endif()
