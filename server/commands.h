/* The server's subcommands. Each is defined in the file of its name, or in the one beside it. */
#ifndef CULPRIT_SERVER_COMMANDS_H
#define CULPRIT_SERVER_COMMANDS_H

#include "common/base/command.h"

extern const struct command serve_command;
/* backup.c */
extern const struct command backup_command, restore_command, verify_command;
/* operate.c */
extern const struct command volunteers_command, trust_command, distrust_command, quarantine_command,
    release_command, revoke_command, rotate_command, invite_command, remove_command,
    actions_command;
/* maintain/review.c */
extern const struct command proposals_command, review_command, reject_command;
/* maintain/sign.c */
extern const struct command keygen_command, approve_command, publish_command, retire_command,
    renew_command, install_command;

#endif
