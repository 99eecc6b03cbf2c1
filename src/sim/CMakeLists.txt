set(prelude abi.h prelude.hpp)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/prelude.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${prelude}" -DOUTPUT=${embedded} -P embed.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${prelude} embed.cmake
  VERBATIM)

add_library(dew-sim SHARED
  block.c call.c compiler.c cuda.c device.c fiber.c file.c handle.c hip.c image.c launch.c memory.c
  module.c rtc.c source.c stream.c ${embedded})
target_link_libraries(dew-sim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# A thread may exit, and run this library's destructor for its state, after the last dlclose.
target_link_options(dew-sim PRIVATE LINKER:-z,nodelete)

# The only C that runs on a fiber's stack, which the sanitizers know nothing about. Switching stacks
# would also trip a hardware shadow stack, so the library must not claim to support one.
set_source_files_properties(fiber.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none")
