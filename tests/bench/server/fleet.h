/* A seeded synthetic fleet, as the reports that it sends.
 *
 * It is skewed: a few machines, toolchains, reproducers and flag sets have many of the results.
 * Most reproducers have a planted cause, so that the server has findings to keep up to date. */
#ifndef CULPRIT_BENCH_FLEET_H
#define CULPRIT_BENCH_FLEET_H

#include "common/protocol/catalogue.h"
#include "common/protocol/report.h"

enum {
    FLEET_VOLUNTEERS = 300,
    FLEET_MACHINES = 2000,
    FLEET_TOOLCHAINS = 150,
    FLEET_REPRODUCERS = 100,
    FLEET_FLAG_SETS = 200,
    FLEET_REPORT_RESULTS = 500,
};

struct fleet;

/* Fills the catalogue up to FLEET_REPRODUCERS with renamed copies, which it writes to the folder
 * for the server's --reproducers. Returns NULL on failure. */
struct fleet *fleet_make(struct arena *arena, const char *folder, struct error *error);
const struct catalogue *fleet_catalogue(const struct fleet *fleet);

/* The same number always gives the same report. Returns its volunteer. Safe from any thread. */
size_t fleet_report(const struct fleet *fleet, struct arena *arena, uint64_t number,
                    struct report *report);

#endif
