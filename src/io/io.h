/* Arrays in files, whose format is told by the extension. A failure's message leaves the path for the caller to add. */
#ifndef DEW_IO_IO_H
#define DEW_IO_IO_H

#include "io/dataset.h"

typedef enum { HOLDS_ARRAY, HOLDS_ARCHIVE, HOLDS_TABLE, HOLDS_UNKNOWN } Holding;

Holding io_holding(const char *path);

/* A column, a line or an array that an option names. */
typedef struct {
    const char *name; /* or NULL */
    size_t position;  /* from 1; or 0 */
} Pick;

typedef struct {
    const Pick *items; /* NULL if the option is not given */
    size_t count;
} Picks;

#define SEPARATORS ",;\t|: "

/* How a table is written. What is left zero is found from the file. */
typedef struct {
    char separator, decimal;
    enum { HEADER_UNKNOWN, HEADER_PRESENT, HEADER_ABSENT } header;
    size_t first_lines; /* to skip, as are the `lines` */
    Picks lines;
    bool is_all_text;
    Picks text; /* columns */
} Dialect;

/* What a file is to become. */
typedef struct {
    Queue *queue;
    const Type *type; /* or NULL for the file's own */
    const Axes *axes; /* likewise; of as many elements */
    Picks names;      /* the arrays to take from an archive */
    Dialect dialect;
} Wanted;

/* Each is 0 unless it is given. */
typedef struct {
    unsigned depth, quality;
    bool compress, has_names;
} SaveOptions;

/* After a failure the array has no storage, and the dataset is empty. These may poll. */
bool io_load(const char *path, const Wanted *wanted, Array *array, Status *status);
bool io_load_dataset(const char *path, const Wanted *wanted, Dataset *dataset, Status *status);
/* After a failure a file that was there is as it was. These may poll. */
bool io_save(const char *path, const Array *array, const SaveOptions *options, Status *status);
bool io_save_dataset(const char *path, const Dataset *dataset, const SaveOptions *options, Status *status);

#endif
