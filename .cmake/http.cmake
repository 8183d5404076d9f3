# What osprey::http needs.
pkg_check_modules(OspreyHttp QUIET IMPORTED_TARGET libcurl>=7.85)
set(osprey_http_needs "libcurl 7.85 or later")
set(osprey_http_FOUND ${OspreyHttp_FOUND})
