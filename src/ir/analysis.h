/* What is known of a kernel's integers: how each spreads over neighbouring elements, which holds for every launch; and
 * in one launch, within what range it stays and what course it takes along each axis. */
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

/* Gives one for each instruction, or NULL. */
Spread *spreads_find(const Code *code, Status *status);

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

/* A straight part of an integer's course, from the coordinate `first` up to the next leg's. */
typedef struct {
    int64_t first, value, slope;
} Leg;

enum { MOST_LEGS = 8 };

/* What one coordinate adds to an integer. One more leg follows the last, and begins at the axis's length. */
typedef struct {
    unsigned count; /* 0 if the integer has no such course */
    Leg legs[MOST_LEGS + 1];
} Course;

/* Writes each result of some code, which has no loads and no loops, as a sum of courses: one for each axis. */
bool courses_find(const Code *code, const Axes *axes, const Scalar *uniforms, Course *courses, Status *status);

#endif
