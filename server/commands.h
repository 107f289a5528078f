/* The server's subcommands. Each is defined in the file of its name. */
#ifndef CULPRIT_SERVER_COMMANDS_H
#define CULPRIT_SERVER_COMMANDS_H

#include "common/base/command.h"

extern const struct command serve_command;

#endif
