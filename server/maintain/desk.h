/* What a maintainer's command works on: the signed catalogue, and a proposal.
 *
 * With --catalogue FILE both are files, and no server is asked, so the key can stay on another
 * machine. Otherwise they come from the database. Either way their text is checked again here. */
#ifndef CULPRIT_MAINTAIN_DESK_H
#define CULPRIT_MAINTAIN_DESK_H

#include "common/base/command.h"
#include "common/protocol/edition.h"

/* --catalogue */
extern const struct command_option desk_options[];

/* It is empty if there is none yet. */
bool desk_edition(const struct settings *settings, struct edition *edition, struct error *error);

/* The built-in reproducers with the edition applied: what agents run now. */
bool desk_catalogue(struct arena *arena, const struct edition *edition, struct catalogue *catalogue,
                    struct error *error);

/* The pending proposal that the one operand names: an id, or a file saved from the API. */
const struct reproducer *desk_proposal(const struct settings *settings, struct error *error);

/* Gives the edition to the server. `change` says what is new in it, for the log of actions. */
bool desk_install(const struct settings *settings, const struct edition *edition,
                  const char *change, struct error *error);

/* One line: its number, size, expiry and key. */
const char *edition_describe(struct arena *arena, const struct edition *edition);

#endif
