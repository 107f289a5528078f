/* Decides, for one setup, which reproducers it is affected by. */
#ifndef CULPRIT_HANDLERS_VERDICTS_H
#define CULPRIT_HANDLERS_VERDICTS_H

#include "server/handlers/setup.h"

/* A verdict for each current reproducer: affected ones first, then untested ones. */
json_t *verdicts_show(const struct view *view, const struct listing *findings,
                      const struct setup *setup);

#endif
