/* tracer/image/split.h: how the head of a function that gcc has split passes a call to its part. */
#pragma once

struct function_shape;
struct layout;
struct survey;

/* Fills in the shape's lists about heads and parts. All else in it must be known. */
void split_link(struct survey *survey, const struct layout *layout, struct function_shape *shape);
