# The benchmarks' C module, which require "bench.system" finds. The peers are compiled when a benchmark runs, for the
# machine that it runs on.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_library(bench-system MODULE system.c)
set_target_properties(bench-system PROPERTIES PREFIX "" OUTPUT_NAME system)
target_include_directories(bench-system PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(bench-system PRIVATE ${CMAKE_DL_LIBS})
