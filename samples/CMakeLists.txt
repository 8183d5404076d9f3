foreach(sample ad_report audit_monitor audit_report entities leaderboard login_bursts nexmark
               silent_sensors stock_ticker trade_quotes word_count)
  add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE osprey::osprey)
  # Where a sample finds its input when it is given none.
  target_compile_definitions(${sample} PRIVATE SAMPLE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
endforeach()
