#include "agent/process/sandbox.h"

const struct command_option sandbox_options[] = {
    {"sandbox", "LEVEL", "auto (the default), landlock, bubblewrap, seccomp or none"},
    {0},
};

bool sandbox_start(const struct settings *settings, struct error *error)
{
    (void)settings;
    (void)error;
    return true;
}

bool sandbox_confines_files(void)
{
    return false;
}

const char *sandbox_advice(void)
{
    return "This build does not confine files.";
}
