# Joins the files of INPUTS into the C string sim_prelude, written to OUTPUT.

set(bytes "")
foreach(input IN LISTS INPUTS)
  file(READ ${input} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," digits "${digits}")
  string(APPEND bytes "${digits}\n")
endforeach()
file(WRITE ${OUTPUT} "const char sim_prelude[] = {\n${bytes}0};\n")
