#include "server/index/deadline.h"

static _Thread_local struct deadline {
    bool set, noticed;
    int64_t end_ms;
} deadline;

void deadline_start(int64_t end_ms)
{
    deadline = (struct deadline){.set = true, .end_ms = end_ms};
}

bool deadline_passed(void)
{
    if (deadline.set && !deadline.noticed)
        deadline.noticed = clock_ms() >= deadline.end_ms;
    return deadline.noticed;
}

bool deadline_end(void)
{
    bool whole = !deadline.noticed;

    deadline = (struct deadline){0};
    return whole;
}
