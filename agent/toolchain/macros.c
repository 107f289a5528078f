#include "agent/toolchain/macros.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long macro_number(const char *macros, const char *name, long absent)
{
    char definition[96];

    snprintf(definition, sizeof(definition), "#define %s ", name);
    const char *found = strstr(macros, definition);
    if (!found)
        return absent;
    found += strlen(definition);
    return strtol(found + strspn(found, "("), NULL, 10);
}
