/* cmd/report.h: what is said of a program once its descriptions have been matched. */
#pragma once

#include "base/common.h"

struct error;
struct run;

/* "description 'BEGIN ' matched 1 probe", for each script. */
void report_matches(const struct run *run);

void report_probes(const struct run *run);                       /* -l */
void report_stability(const struct run *run);                    /* -v */
struct error *report_bytecode(const struct run *run) MUST_CHECK; /* -S */
