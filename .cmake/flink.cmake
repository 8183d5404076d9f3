# What the Flink engine needs at run time.
pkg_check_modules(OspreyHttp QUIET IMPORTED_TARGET cpp-httplib>=0.11)
set(osprey_flink_needs "cpp-httplib 0.11 or later")
set(osprey_flink_FOUND ${OspreyHttp_FOUND})
