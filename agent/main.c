#include "agent/commands.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &submit_command,
        &forget_command,
        &new_command,
        &lint_command,
        NULL,
    };
    static const struct program program = {
        .name = "culprit-agent",
        .summary = "Finds out which compilers and flags change a program's answer on this machine.",
        .config_name = "agent.conf",
        .commands = commands,
        .command_count = COUNT_OF(commands) - 1,
    };

    return program_main(&program, argc, argv);
}
