# What drawing a plan needs.
pkg_check_modules(OspreyGraphviz QUIET IMPORTED_TARGET libgvc>=2.42)
set(osprey_graphviz_needs "Graphviz 2.42 or later")
set(osprey_graphviz_FOUND ${OspreyGraphviz_FOUND})
