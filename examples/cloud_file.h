/* Reads a point cloud from a text file of x, y and z columns. */
#ifndef CLOUD_FILE_H
#define CLOUD_FILE_H

#include <stddef.h>

/* Doubles, because a float steps by half a metre at map coordinates. */
typedef struct point {
    double x, y, z;
} point;

typedef struct cloud {
    point *points; /* From malloc. */
    size_t count;
} cloud;

/*
 * Columns are split by semicolons, tabs, commas or spaces. They are the first three, unless a
 * header names x, y and z. Gives no points, and says why on stderr, if any line is unreadable.
 */
cloud read_cloud(const char *path);

#endif
