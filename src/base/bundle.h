/* A folder of text files that is built into the library. embed.cmake writes each one's path and then its text, both
 * ended by a zero, and at last an empty path. */
#ifndef DEW_BASE_BUNDLE_H
#define DEW_BASE_BUNDLE_H

/* The path after one that this has given, or after NULL the first. NULL past the last. */
const char *bundle_next(const char *bundle, const char *path);
/* Empty if there is no such file. */
const char *bundle_text(const char *bundle, const char *path);

#endif
