add_library(dew-sim SHARED
  block.c call.c compiler.c cuda.c device.c fiber.c file.c handle.c hip.c image.c launch.c memory.c
  module.c rtc.c source.c stream.c ../base/cxx.c)
target_include_directories(dew-sim PRIVATE ..)
dew_embed(dew-sim sim_prelude abi.h prelude.hpp intrinsics.hpp)
target_link_libraries(dew-sim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# A thread may exit, and run this library's destructor for its state, after the last dlclose.
target_link_options(dew-sim PRIVATE LINKER:-z,nodelete)

# The only C that runs on a fiber's stack, which the sanitizers know nothing about. Switching stacks
# would also trip a hardware shadow stack, so the library must not claim to support one.
set_source_files_properties(fiber.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none")
