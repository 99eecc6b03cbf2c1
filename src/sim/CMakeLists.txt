add_library(dew-sim SHARED
  blas.c block.c call.c compiler.c cuda.c device.c fiber.c file.c handle.c hip.c image.c launch.c lines.c lockstep.c memory.c
  module.c order.c pinned.c process.c race.c rtc.c shadow.c source.c stream.c ../base/cxx.c)
target_include_directories(dew-sim PRIVATE ..)
dew_embed(dew-sim sim_prelude abi.h prelude.hpp intrinsics.hpp)
dew_embed(dew-sim sim_library library.hpp)
target_link_libraries(dew-sim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# A thread may exit, and run this library's destructor for its state, after the last dlclose.
target_link_options(dew-sim PRIVATE LINKER:-z,nodelete)

# The library holds this object file, and links it into each kernel, which has no runtime but the C library.
add_library(dew-sim-guest OBJECT guest.c)
target_compile_options(dew-sim-guest PRIVATE -O2 -fno-optimize-sibling-calls -g0 -fno-lto -fno-sanitize=all -fno-profile-arcs)
dew_embed(dew-sim sim_guest $<TARGET_OBJECTS:dew-sim-guest>)
add_dependencies(dew-sim dew-sim-guest)

# Switching stacks would trip a hardware shadow stack, so the library must not claim to support one. The sanitizers
# know nothing about a fiber's stack, so the code that switches goes without them.
set_source_files_properties(fiber.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none")
