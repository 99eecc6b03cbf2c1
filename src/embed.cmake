# Run as a script: writes the files INPUTS, one after the other, into OUTPUT as the zero-ended C array NAME.
set(bytes "")
foreach(input IN LISTS INPUTS)
  file(READ ${input} hex HEX)
  string(APPEND bytes ${hex})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(WRITE ${OUTPUT} "const char ${NAME}[] = {${bytes} 0};\n")
