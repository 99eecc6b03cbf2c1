/* The limits that users can meet, each with its reason. They are the same on every device, and
 * docs/reliability.md lists them. */
#ifndef DEW_BASE_LIMITS_H
#define DEW_BASE_LIMITS_H

enum {
    /* The parser recurses, and must fit the stack of whichever thread the host calls it on. */
    LIMIT_NESTING = 256,
    /* With LIMIT_OPERATIONS, this bounds the time and memory that one text can cost. */
    LIMIT_TEXT_BYTES = 16 << 20,
    /* Counted after defined functions and vectors are expanded. */
    LIMIT_OPERATIONS = 1000000,
    /* What sharing hides from that count: operands, and parts that are gone over again without a node being made. */
    LIMIT_STEPS = 8 * LIMIT_OPERATIONS,
    /* Expanding and printing repeat a name as often as it is used. */
    LIMIT_NAME_BYTES = 255,
    /* A GPU kernel's arguments have 4 KB, and every array's address is among them. */
    LIMIT_INPUTS = 256,
    LIMIT_RESULTS = 128,
    LIMIT_THREADS = 256,
    /* Loops inside loops. Printing recurses on them, and two rounds of each already make 65,536. */
    LIMIT_LOOP_DEPTH = 16,
    /* A set of axes is a byte's bits. */
    LIMIT_AXES = 8,
    /* The columns of a table, or the arrays of an archive. Each costs hundreds of bytes, for as little as one of the
       file's. */
    LIMIT_MEMBERS = 100000,
    /* The lines or columns that an option lists, which are searched one by one. */
    LIMIT_PICKS = 1000,
};

/* No machine holds more, and below it no size arithmetic overflows. */
#define LIMIT_ARRAY_BYTES (1ULL << 46)

#endif
