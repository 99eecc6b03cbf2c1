/* What each format of file provides, and is given. */
#ifndef DEW_IO_FORMAT_H
#define DEW_IO_FORMAT_H

#include "base/file.h"
#include "io/io.h"

/* An array that is being loaded. */
typedef struct {
    const Wanted *wanted;
    Array *array;
    char *bytes; /* where its elements go: its own memory, or a copy to upload */
} Loading;

/* Makes the array. A format first makes sure that the file holds what it claims. */
bool loading_start(Loading *loading, Type type, const Axes *axes, Status *status);
/* Uploads the elements, or frees the array if the status has failed. */
bool loading_finish(Loading *loading, Status *status);

/* Reads all of a file, and puts a zero after it. */
bool read_whole_file(InputFile *file, Runtime *runtime, Scratch *contents, Status *status);

typedef bool LoadArray(InputFile *file, Loading *loading, Status *status);
typedef bool SaveArray(OutputFile *file, const Array *array, const SaveOptions *options, Status *status);
typedef bool LoadDataset(InputFile *file, const Wanted *wanted, Dataset *dataset, Status *status);
typedef bool SaveDataset(OutputFile *file, const Dataset *dataset, const SaveOptions *options, Status *status);

LoadArray npy_load, png_file_load, jpeg_file_load;
SaveArray npy_save, png_file_save, jpeg_file_save;
LoadDataset npz_load, csv_load, tsv_load;
SaveDataset npz_save, csv_save, tsv_save;

#endif
