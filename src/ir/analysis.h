/* What is known of a kernel's integers: how each goes with the coordinates, which holds for every launch, and within
 * what range it stays in one. Each is a single pass over the instructions. */
#ifndef DEW_IR_ANALYSIS_H
#define DEW_IR_ANALYSIS_H

#include "ir/code.h"

/* Over neighbouring elements that are worked on together. Each says less than the one before. */
typedef enum {
    SPREAD_FIXED,  /* the same in every lane, and in every round */
    SPREAD_SAME,   /* the same in every lane */
    SPREAD_RISING, /* an integer, one more in each lane than in the one before */
    SPREAD_ANY,
} Spread;

/* Axes count from 1, and 0 is the position. */
enum { ALONG_NONE = LIMIT_AXES + 1, ALONG_UNKNOWN };

typedef struct {
    uint8_t spread;
    uint8_t along; /* it is that axis's coordinate, if any, plus a part that no coordinate and no array changes */
} Trend;

/* Gives one for each instruction, or NULL. With `in_row`, the lanes differ only along the last axis. */
Trend *trends_find(const Code *code, bool in_row, Status *status);

/* Both ends are included. A float has all of an i64's. */
typedef struct {
    int64_t low, high;
} Interval;

static inline bool interval_is_single(Interval interval) { return interval.low == interval.high; }

typedef enum { EVERY_ROUND, FIRST_ROUND, LAST_ROUND } Rounds;

/* Some of the elements of a launch. */
typedef struct {
    const Scalar *uniforms;               /* or NULL if they are not known */
    Interval coordinates[1 + LIMIT_AXES]; /* after the position */
    Rounds rounds;                        /* of each loop */
} Box;

/* Of all the elements of a traversal, which has some. */
Box box_of(const Axes *axes, const Scalar *uniforms);

/* Sets an interval for each instruction, which holds all its values in the box. */
void intervals_find(const Code *code, const Box *box, Interval *intervals);

#endif
