# The benchmarks' C modules, which require "bench.<name>" finds. The peers' kernels are compiled when a benchmark runs,
# for the machine that it runs on.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

foreach(name system driver)
  add_library(bench-${name} MODULE ${name}.c)
  set_target_properties(bench-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(bench-${name} PRIVATE ${LUA_INCLUDE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(bench-${name} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
